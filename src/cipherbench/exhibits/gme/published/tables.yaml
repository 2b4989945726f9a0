# Values as the papers print them. They are for display only: no variant or model reads them.
gme-tab-3: {log q: 54, N: 2^16, log Q: 1728, L: 23, L_boot: 17, dnum: 3, fftIter: 4, security: 128}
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

