# Values as the papers print them. They are for display only: no variant or model reads them.
thesis-tab-5.5: {N: 2^16, log Q: 1728, L: 23, L_boot: 17, dnum: 3, security: 128}
thesis-tab-5.4:
  Multiprocessors: 82 at 1395 MHz
  Registers: 256 KB each
  Process: 8 nm
  L1 and shared memory: 128 KB
  L2: 6 MB
  DRAM: 24 GB at 936.2 GB/s
  Generator: one in each multiprocessor, pipelined, 40 cycles
  Converter: one in each multiprocessor, 5 cycles
thesis-tab-5.6:
  HADD: {Layout: 2.3, + PRNG: 3.2, + lazy: 4.6, TensorFHE: 2.4}
  PADD: {Layout: 1.9, + PRNG: 2.4, + lazy: 3.2, TensorFHE: 2.3}
  PMULT: {Layout: 1.9, + PRNG: 2.4, + lazy: 3.2, TensorFHE: 1.9}
  HMULT: {Layout: 2.3, + PRNG: 2.5, TensorFHE: 1.9}
  HROTATE: {Layout: 2.4, + PRNG: 2.5, TensorFHE: 1.9}
thesis-tab-5.7:
  HADD: [103, 80, 57, 18]
  PADD: [15, 12, 9, 6]
  PMULT: [82, 64, 46, 10]
  HMULT: [45, 34, 23, 12]
  HROTATE: [5, 5, 5, 5]
  Wrong (%): [0, 1, 3, 10]
thesis-tab-5.8:
  Accuracy (%): [97.94, 97.67, 97.35, 94.81]
gme-tab-3: {log q: 54, N: 2^16, log Q: 1728, L: 23, L_boot: 17, dnum: 3, fftIter: 4, security: 128}
neo-tab-3: {CPU: Hygon C86 7285 (32 cores), GPU: NVIDIA A100 (40 GB), Memory: 512 GB}
neo-tab-4:
  A: {N: 2^16, L: 35, WordSize: 36, dnum: 1, batch: 128, security: 128}
  B: {N: 2^16, L: 35, WordSize: 36, dnum: 3, batch: 128, security: 128}
  C: {N: 2^16, L: 35, WordSize: 36, dnum: 9, WordSize_T: 48, alpha-tilde: 5, batch: 128, security: 128}
  D: {N: 2^16, L: 35, WordSize: 60, dnum: 36, WordSize_T: 64, alpha-tilde: 3, batch: 128, security: 128}
  E: {N: 2^16, L: 35, WordSize: 60, dnum: 36, security: 128}
  F: {N: 2^16, L: 23, WordSize: 36, dnum: 1, batch: 128, security: 128}
  G: {N: 2^16, L: 23, WordSize: 36, dnum: 6, WordSize_T: 48, alpha-tilde: 5, batch: 128, security: 128}
  H: {N: 2^16, L: 44, WordSize: 60, dnum: 45, security: 98}

# Nanometres, bits in a word, MB on the chip, GHz, square millimetres and watts.
gme-tab-6:
  Lattigo: [14, 54, 6, 3.5, 122, 91]
  F1: [12/14, 32, 64, 1.0, 151.4, 180.4]
  BTS: [7, 64, 512, 1.2, 373.6, 163.2]
  CraterLake: [12/14, 28, 256, 1.0, 472.3, 317]
  ARK: [7, 64, 512, 1.0, 418.3, 281.3]
  FAB: [16, 54, 43, 0.3, null, 225]
  100x: [12, 54, 6, 1.2, 815, 250]
  TensorFHE: [7, 32, 20.25, 1.4, 826, 400]
  GME: [7, 54, 15.5, 1.5, 886.2, 407.5]
  GME's cNoC: [7, null, null, 1.68, 96.82, 53.91]
  GME's MOD: [7, null, null, 1.63, 48.27, 31.86]
  GME's WMAC: [7, null, null, 1.72, 41.11, 21.73]

# Microseconds for CMult, HE-Add, HE-Mult, Rotate and Rescale.
gme-tab-7:
  HyPHEN on a CPU: [506, 202, 17300, 15500, 3900]
  100x on a V100: [130, 160, 2960, 2550, 490]
  TensorFHE on an A100: [46, 37, 1131, 1008, 77]
  Baseline on an MI100: [178, 217, 4012, 3473, 681]
  GME without LABS, simulated: [22, 28, 464, 364, 69]

# Microseconds for HMult, HRotate, PMult, HAdd, PAdd and Rescale, by set.
neo-tab-6:
  A:
    TensorFHE on an A100: [15304.6, 15256.2, 82.3, 47.0, 47.2, 115.1]
  B:
    TensorFHE on an A100: [18689.4, 18592.1, 82.3, 47.0, 47.2, 115.1]
  C:
    TensorFHE on an A100: [32523.6, 32498.9, 82.3, 47.0, 47.2, 115.1]
    Neo on an A100: [3472.5, 3422.1, 81.7, 46.1, 46.4, 114.3]
  E:
    HEonGPU on an A100: [8172.6, 8200.0, 92.7, 62.4, 48.6, 150.5]
  H:
    CPU, from the 100x paper: [2600000, 2600000, 26200, 28200, 28200, 45800]

# Calls a second of BConv, IP and NTT.
neo-tab-7:
  TensorFHE on an A100: [311526, 621762, 25478]
  Neo on an A100: [854700, 1617978, 95329]
  Speedup: [2.74, 2.60, 3.74]

# Milliseconds for a key switch, by alpha-tilde, at dnum = 4, 6, 9, 12 and 18.
neo-tab-8:
  4: [5.34, 4.30, 3.81, 3.84, 4.00]
  5: [4.50, 4.11, 3.22, 3.82, 4.12]
  6: [4.53, 3.67, 3.39, 3.51, 4.37]
  7: [4.39, 3.30, 3.51, 3.61, 4.03]
  8: [3.95, 3.69, 3.38, 3.65, 4.13]
  9: [3.57, 3.55, 3.48, 3.99, 4.61]
  10: [3.93, 3.79, 3.24, 3.59, 4.61]

# Microseconds for HMult. Not from a paper: these libraries' own builds were timed with CUDA events
# on an H100 80GB HBM3, outside this harness. Cheddar's 32-bit words use 43 + 15 primes of 30 bits,
# which is the same modulus.
cipherbench-headline:
  gme-48:
    Cheddar, 32-bit words, on an H100: 398
  gme:
    Cheddar, 64-bit words, on an H100: 638
    Phantom on an H100: 687

# Ciphertext modulus, security, and 64-bit integers in a ciphertext.
thesis-tab-4.2:
  p1-B: {log Q: 324, security: 298, integers: 290}
  p1-U: {log Q: 472, security: 189, integers: 507}
  p2-B: {log Q: 324, security: 155, integers: 697}
  p2-U: {log Q: 354, security: 141, integers: 465}
  p3-B: {log Q: 354, security: 137, integers: 531}
  p3-U: {log Q: 406, security: 110, integers: 531}
  p4-B: {log Q: 342, security: 162, integers: 359}
  p4-U: {log Q: 378, security: 145, integers: 287}
  p5-B: {log Q: 354, security: 338, integers: 1547}
  p5-U: {log Q: 378, security: 313, integers: 1031}
  p6-B: {log Q: 413, security: 402, integers: 1305}
  p6-U: {log Q: 472, security: 344, integers: 1740}
  p7-B: {log Q: 378, security: 302, integers: 833}
  p7-U: {log Q: 385, security: 296, integers: 833}
  p8-B: {log Q: 413, security: 275, integers: 838}
  p8-U: {log Q: 456, security: 245, integers: 1258}
  p9-B: {log Q: 360, security: 175, integers: 990}
  p9-U: {log Q: 413, security: 150, integers: 990}
  p10-B: {log Q: 512, security: 252, integers: 2313}
  p10-U: {log Q: 512, security: 252, integers: 1735}

# The input, its suite, whether the benchmark is regular, the input's MB, and the bottleneck.
thesis-tab-3.2:
  spmv: [1138_bus.mtx, Parboil, "yes", 0.04, memory]
  mm: [medium, Parboil, "yes", 55.8, compute]
  tpacf: [small, Parboil, "yes", 0.88, compute]
  gridding: [small.uks, Parboil, "yes", 63.7, compute]
  mri_q: [32_32_32_dataset, Parboil, "yes", 0.44, compute]
  lbm: [short, Parboil, "yes", 2.2, memory]
  sad: [large, Parboil, "yes", 8.2, memory]
  stencil: [128x128x32, Parboil, "yes", 2.1, memory]
  histo: [large, Parboil, "yes", 4.1, memory]
  fw: [256_16384.gr, Pannotia, "no", 0.19, memory]
  bc: [1k_128k.gr, Pannotia, "no", 1.7, memory]
  mis: [ecology1.gr, Pannotia, "no", 28.5, memory]
  pagerank: [coAuthorsDBLP.gr, Pannotia, "no", 12.6, memory]
  sssp: [NY.gr, Pannotia, "no", 14.4, memory]
  color: [ecology1.gr, Pannotia, "no", 28.5, memory]

# For sorting, min, mlp, img_col and private_q. The second table ends with its printed mean.
boostcom-tab-4:
  GPU-only: [17, 8, 20, 15, 17]
  Heterogeneous: [35, 16, 41, 32, 33]
thesis-tab-4.3:
  Memory (GB), without the slot manager: [5.5, 8.4, 1.6, 2.8, 2.2, 3.5]
  Memory (GB), with the slot manager: [4.5, 6.5, 1.1, 1.6, 1.4, 2.5]
  Saving (%): [19, 23, 32, 44, 35, 29.3]

# Seconds for bootstrapping, an iteration of HELR, and ResNet-20, -32 and -56, by set.
neo-tab-5:
  "": {"CPU, from CraterLake": [17.2, 356, 1380, null, null]}
  F: {TensorFHE on an A100: [0.53, 0.90, 35.27, 57.70, 102.71]}
  G: {Neo on an A100: [0.17, 0.19, 9.11, 14.90, 26.48]}
  A: {TensorFHE on an A100: [0.67, 0.96, 41.07, 67.18, 119.49]}
  B: {TensorFHE on an A100: [0.74, 0.78, 38.77, 64.22, 114.15]}
  C:
    TensorFHE on an A100: [0.85, 0.73, 40.68, 66.19, 117.30]
    Neo on an A100: [0.24, 0.22, 12.03, 19.68, 34.98]
  D: {Neo on an A100: [0.27, 0.25, 13.39, 21.83, 38.78]}
  E: {HEonGPU on an A100: [0.36, 0.26, 16.42, 27.00, 47.99]}

# Amortised nanoseconds, then milliseconds for bootstrapping, HE-LR and ResNet-20.
gme-tab-8:
  Lattigo on a CPU: [88000, 39000, 23293, null]
  HyPHEN on a CPU: [2110, 21000, null, 37000]
  F1, an ASIC: [260000, null, 1024, null]
  BTS, an ASIC: [45, 58.9, 28.4, 1910]
  CraterLake, an ASIC: [17, 4.5, 15.2, 321]
  ARK, an ASIC: [14, 3.7, 7.42, 125]
  FAB on an FPGA: [470, 92.4, 103, null]
  100x on a V100: [740, 528, 775, null]
  HyPHEN on a V100: [null, 830, null, 1400]
  TensorFHE on an A100: [404, 157, 178, 3793]
  Baseline on an MI100: [863, 413, 658, 9989]
  GME, simulated: [74.5, 33.63, 54.5, 982]

# Input and output ciphertexts, then C x C, C x P, C + C and C + P.
multigpu-tab-2:
  HVAdd: [1000, 500, 0, 0, 500, 0]
  HVMul: [500, 250, 250, 0, 0, 0]
  HCNN-5-Layer: [784, 10, 1520, 46000, 46000, 1950]
  HCNN-11-Layer: [3072, 10, 57344, 6952332, 6952332, 91728]

# GB on each card, the CPU, its GB, and the software.
multigpu-tab-3:
  8 K80: [12, "Intel Xeon E5-2620, 12 cores", 64, "gcc 8.2.1, CUDA 9.0"]
  3 P100 and 1 V100: [16, "Intel Xeon Platinum, 52 cores", 191, "gcc 8.2.1, CUDA 9.0"]

# Seconds on 1, 2, 4, 8, 16 and 20 units.
multigpu-tab-4:
  HVAdd:
    Cingulata: [12.672, 7.970, 5.798, 4.169, 3.28, 3.45]
    K80: [0.063, 0.031, 0.018, 0.024]
    P100: [0.024, 0.009, 0.013]
  HVMul:
    Cingulata: [561.04, 289.18, 155.37, 63.64, 65.57, 62.81]
    K80: [5.788, 2.602, 1.997, 6.162]
    P100: [2.097, 1.091, 4.135]

# By GPUs: seconds for 5 layers; for 11, seconds for one prime and for all, and GB.
multigpu-tab-5:
  K80:
    1: [25.25, null, null, null]
    2: [15.31, null, null, null]
    4: [15.84, null, null, null]
    8: [34.53, 1120.71, 11207.33, 88]
  P100:
    1: [14.31, null, null, null]
    2: [11.77, null, null, null]
    4: [22.50, null, null, null]

# Seconds for CIFAR-10.
multigpu-claim-12:
  Faster CryptoNets: 22372

# Milliseconds, bits in the worst slot and levels left, for 2^15 slots on an H100.
cipherbench-bootstrap:
  Cheddar, 32-bit words: [23.3, 20, 13]
  Cheddar, 64-bit words: [35.5, 16, 10]
thesis-tab-2.1:
  aspects: [Encrypts memory, Crosses domains, Hardware needed, Choice of algorithm, Choice of data,
    Unified memory, Deployment]
  Graviton: ["no", "", low, "", "", "", easy]
  Common Counter: ["yes", "yes", high, "no", "no", "no", hard]
  PSSM: ["yes", "yes", high, "no", "no", "no", hard]
  LITE: ["yes", "no", low, "yes", "yes", "yes", easy]
thesis-tab-2.2:
  SHARP: [CKKS, "yes", "no", ASIC]
  CraterLake: [CKKS, "no", "no", ASIC]
  FxHENN: [CKKS, "no", "no", FPGA]
  TensorFHE: [CKKS, "no", "no", GPU]
  HE on GPU: [BFV, "no", "yes", GPU]
  Intel HEXL: [BGV, "no", "yes", CPU]
  HE-Booster: [BGV, "", "", GPU]
  BoostCom: [BGV, "yes", "yes", CPU and GPU]
