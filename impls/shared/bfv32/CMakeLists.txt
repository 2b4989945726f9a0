cipherbench_cuda_library(bfv32 convolve.cu key_sums.cu bfv32_backend.cu recovery.cu)
