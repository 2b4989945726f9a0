cipherbench_cuda_backend(dsm dsm.cu)
if(TARGET dsm)
  target_sources(dsm PRIVATE microbenchmarks.cu)
endif()
