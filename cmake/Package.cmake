# What the Python package needs besides its code: provenance, and the data it reads.

# An image compiles the native code before it has the rest.
if(NOT EXISTS ${PROJECT_SOURCE_DIR}/src/cipherbench/host/sources.py)
  return()
endif()

# Never built here: `cipherbench variant new` copies it. The target tells clang-tidy its flags.
add_library(template OBJECT EXCLUDE_FROM_ALL src/cipherbench/variants/templates/cpu/backend.cpp)
target_link_libraries(template PRIVATE cipherbench_cpu)

string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
set(compiler "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
if(CIPHERBENCH_HAS_CUDA)
  string(APPEND compiler ", nvcc ${CMAKE_CUDA_COMPILER_VERSION}")
  # Search paths belong to this machine, and change no code.
  separate_arguments(cuda_flags UNIX_COMMAND "${CMAKE_CUDA_FLAGS}")
  list(FILTER cuda_flags EXCLUDE REGEX "^-[IL]")
  list(JOIN cuda_flags " " cuda_flags)
  string(APPEND cuda_flags " ${CMAKE_CUDA_FLAGS_${type}} ${CIPHERBENCH_NVCC_FLAGS}")
endif()
string(REPLACE ";" "," archs "${CMAKE_CUDA_ARCHITECTURES}")
add_custom_target(build_info ALL
  COMMAND ${Python_EXECUTABLE} -I ${PROJECT_SOURCE_DIR}/src/cipherbench/host/sources.py
          ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/build.json
          "type=${CMAKE_BUILD_TYPE}" "compiler=${compiler}" "cuda_archs=${archs}"
          "flags=${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${type}}" "checkout=$<$<STREQUAL:${SKBUILD_STATE},editable>:${PROJECT_SOURCE_DIR}>"
          "cuda_flags=${cuda_flags}" "emulator=${CIPHERBENCH_EMULATOR}" "folder=${PROJECT_BINARY_DIR}"
  VERBATIM)
install(FILES ${PROJECT_BINARY_DIR}/build.json DESTINATION cipherbench/lib)

# The parameters, the reference records, what a user's own backend is compiled with, and what images
# are built from. An editable install reads them from the checkout.
if(NOT SKBUILD_STATE STREQUAL "editable")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS .dockerignore)
  file(STRINGS .dockerignore parts REGEX "^!")
  list(TRANSFORM parts REPLACE "^!" "")
  foreach(part IN LISTS parts)
    cmake_path(GET part PARENT_PATH parent)
    if(IS_DIRECTORY ${PROJECT_SOURCE_DIR}/${part})
      install(DIRECTORY ${part} DESTINATION cipherbench/share/${parent}
              PATTERN "__pycache__" EXCLUDE PATTERN ".*" EXCLUDE)
    else()
      install(FILES ${part} DESTINATION cipherbench/share/${parent})
    endif()
  endforeach()
endif()
