# cuFFT is opened at run time, so that building does not need its 200 MB. It may come from PyPI. A
# library that uses this one adds CIPHERBENCH_CUFFT_PATH to its INSTALL_RPATH.
cipherbench_cuda_library(cufft fft_plan.cu)
if(TARGET cipherbench_cufft)
  target_compile_definitions(cipherbench_cufft PRIVATE CUFFT_LIBRARY="${CIPHERBENCH_CUFFT}")
endif()
if(TARGET cipherbench_cufft_emulated)
  cipherbench_backend(cufft_emulated ${PROJECT_SOURCE_DIR}/impls/shared/emulator/cufft.cpp)
  target_compile_definitions(cipherbench_cufft_emulated PRIVATE CUFFT_LIBRARY="libcufft_emulated.so")
endif()
