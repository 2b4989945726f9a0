# For gme-tab-9: whether a workload's usual GPU form has what each of GME's extensions speeds up.
# These are model-labelled judgements. null means that it depends on the input or the method.
AES: {exchanges: false, modular: false, wide_integers: false, reuses: false}
FFT: {exchanges: true, modular: false, wide_integers: false, reuses: true}
3D Laplace: {exchanges: true, modular: false, wide_integers: false, reuses: true}
BFS: {exchanges: true, modular: false, wide_integers: null, reuses: null}
K-Means: {exchanges: true, modular: false, wide_integers: false, reuses: true}
ConvNet2: {exchanges: true, modular: false, wide_integers: false, reuses: true}
Transformer: {exchanges: true, modular: false, wide_integers: false, reuses: null}
Monte Carlo: {exchanges: false, modular: null, wide_integers: null, reuses: false}
N-Queens: {exchanges: false, modular: false, wide_integers: null, reuses: false}
Black-Scholes: {exchanges: false, modular: false, wide_integers: false, reuses: false}
Fast Walsh: {exchanges: true, modular: false, wide_integers: null, reuses: true}
