# Values as the papers print them. They are for display only: no variant or model reads them.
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

