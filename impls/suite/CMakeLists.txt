add_library(cipherbench_suite INTERFACE)
target_include_directories(cipherbench_suite INTERFACE . ../engine/cuda)
target_link_libraries(cipherbench_suite INTERFACE cipherbench_lite)
