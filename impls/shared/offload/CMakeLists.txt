cipherbench_cuda_library(offload lane.cu offload_backend.cu LINKS cipherbench_cpu)
