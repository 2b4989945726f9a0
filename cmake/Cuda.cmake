# Enables CUDA and sets CIPHERBENCH_HAS_CUDA, if the build backend has chosen a compiler. That
# backend, src/build_backend.py, also sets the CIPHERBENCH_ variables that are read here.

if(CIPHERBENCH_CUDA_ARCHS STREQUAL "none")
  return()
endif()

link_directories(${CIPHERBENCH_CUDA_LIBRARIES})
set(CMAKE_CUDA_ARCHITECTURES ${CIPHERBENCH_CUDA_ARCHS})
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
enable_language(CUDA)
add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-fopenmp>)
set(CIPHERBENCH_HAS_CUDA ON)
set(CIPHERBENCH_CUFFT_PATH ${CIPHERBENCH_CUDA_LIBRARIES} "$ORIGIN/../../nvidia/cu13/lib"
    "$ORIGIN/../../nvidia/cufft/lib" /usr/local/cuda/lib64)

# nvcc reads these itself. A record names them, so a change must compile everything again. So must
# another nvcc at the same path.
string(STRIP "$ENV{NVCC_PREPEND_FLAGS} $ENV{NVCC_APPEND_FLAGS}" CIPHERBENCH_NVCC_FLAGS)
string(MD5 digest "${CIPHERBENCH_NVCC_FLAGS} ${CMAKE_CUDA_COMPILER_VERSION}")
add_compile_definitions($<$<COMPILE_LANGUAGE:CUDA>:CIPHERBENCH_NVCC_FLAGS_${digest}>)
