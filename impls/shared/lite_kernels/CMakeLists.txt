add_library(cipherbench_lite_kernels INTERFACE)
target_include_directories(cipherbench_lite_kernels INTERFACE . ../../engine/cuda)
target_link_libraries(cipherbench_lite_kernels INTERFACE cipherbench_lite)
