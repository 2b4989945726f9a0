cipherbench_cuda_backend(boostcom boostcom.cu filter.cu fft_plan.cu BASE cipherbench_offload)

# cuFFT is opened at run time, so that building does not need its 200 MB. It may come from PyPI.
if(TARGET boostcom)
  target_compile_definitions(boostcom PRIVATE CUFFT_LIBRARY="${CIPHERBENCH_CUFFT}")
  set_property(TARGET boostcom APPEND PROPERTY INSTALL_RPATH ${CIPHERBENCH_CUDA_LIBRARIES}
               "$ORIGIN/../../nvidia/cu13/lib" "$ORIGIN/../../nvidia/cufft/lib" /usr/local/cuda/lib64)
endif()
if(TARGET boostcom_emulated)
  cipherbench_backend(cufft_emulated ${PROJECT_SOURCE_DIR}/impls/shared/emulator/cufft.cpp)
  target_compile_definitions(boostcom_emulated PRIVATE CUFFT_LIBRARY="libcufft_emulated.so")
endif()
