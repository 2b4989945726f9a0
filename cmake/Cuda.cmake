# Enables CUDA and sets CIPHERBENCH_HAS_CUDA if there is a card to build for.

set(archs ${CIPHERBENCH_CUDA_ARCHS})
if(archs STREQUAL "auto")
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE found RESULT_VARIABLE failed ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" archs "${found}")
  list(TRANSFORM archs REPLACE "\\." "")
  list(REMOVE_DUPLICATES archs)
  list(FILTER archs EXCLUDE REGEX "^[1-7][0-9]$")  # The kernels need sm_80 or newer.
  if(failed)
    set(archs "")
  endif()
endif()
if(NOT archs OR archs STREQUAL "none")
  message(STATUS "No card to build for: skipping the CUDA variants")
  return()
endif()

# The system's nvcc, else the one from PyPI, which lacks the usual layout.
find_program(system_nvcc nvcc HINTS ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES bin)
if(NOT CMAKE_CUDA_COMPILER AND system_nvcc AND NOT DEFINED ENV{CUDACXX})
  set(CMAKE_CUDA_COMPILER ${system_nvcc})
elseif(NOT system_nvcc AND NOT DEFINED ENV{CUDACXX})
  execute_process(COMMAND ${Python_EXECUTABLE} -c "import nvidia.cu13 as m; print(m.__path__[0])"
                  OUTPUT_VARIABLE toolkit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(NOT EXISTS ${toolkit}/bin/nvcc)
    if(CIPHERBENCH_CUDA_ARCHS STREQUAL "auto")
      message(WARNING "There is a GPU but no nvcc: skipping the CUDA variants")
      return()
    endif()
    message(FATAL_ERROR "No nvcc: install the CUDA toolkit, or requirements/cuda.txt")
  endif()
  set(CMAKE_CUDA_COMPILER ${toolkit}/bin/nvcc)
  set(CMAKE_CUDA_FLAGS_INIT "-L${toolkit}/lib")
  link_directories(${toolkit}/lib)
endif()

set(CMAKE_CUDA_ARCHITECTURES ${archs})
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
enable_language(CUDA)
add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-fopenmp>)
set(CIPHERBENCH_HAS_CUDA ON)

# nvcc reads these itself. A record names them, so a change must compile everything again.
string(STRIP "$ENV{NVCC_PREPEND_FLAGS} $ENV{NVCC_APPEND_FLAGS}" CIPHERBENCH_NVCC_FLAGS)
string(MD5 digest "${CIPHERBENCH_NVCC_FLAGS}")
add_compile_definitions($<$<COMPILE_LANGUAGE:CUDA>:CIPHERBENCH_NVCC_FLAGS_${digest}>)
