# Built only where CMake finds an installation of HElib, as through CMAKE_PREFIX_PATH.
find_package(helib QUIET)
if(NOT helib_FOUND)
  message(STATUS "HElib is not installed: skipping its adapter")
  return()
endif()

# The binding, which each module that links HElib compiles for itself.
add_library(cipherbench_helib INTERFACE)
target_sources(cipherbench_helib INTERFACE binding.cpp)
target_include_directories(cipherbench_helib INTERFACE .)
target_link_libraries(cipherbench_helib INTERFACE helib)
# Keeps each module's copy of a static HElib to itself.
target_link_options(cipherbench_helib INTERFACE "LINKER:--exclude-libs,ALL")

nanobind_add_module(_helib NOMINSIZE NB_SUPPRESS_WARNINGS module.cpp)
target_link_libraries(_helib PRIVATE cipherbench_helib)
set_target_properties(_helib PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS _helib LIBRARY DESTINATION cipherbench)
