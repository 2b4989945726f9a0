add_library(cipherbench_peer INTERFACE)
target_include_directories(cipherbench_peer INTERFACE .)
