cipherbench_cuda_library(narrow convolve.cu key_sums.cu narrow_backend.cu recovery.cu)
