add_library(cipherbench_lite INTERFACE)
target_include_directories(cipherbench_lite INTERFACE include)

nanobind_add_module(_lite NOMINSIZE NB_SUPPRESS_WARNINGS module.cpp)
target_link_libraries(_lite PRIVATE cipherbench_lite_kernels OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
install(TARGETS _lite LIBRARY DESTINATION cipherbench)

cipherbench_kernels(lite lite.cu cipherbench_lite_kernels)
