cipherbench_cuda_backend(boostcom boostcom.cu filter.cu BASE cipherbench_offload cipherbench_cufft)
if(TARGET boostcom)
  set_property(TARGET boostcom APPEND PROPERTY INSTALL_RPATH ${CIPHERBENCH_CUFFT_PATH})
endif()
