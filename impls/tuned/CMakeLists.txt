cipherbench_cuda_backend(tuned cyclic.cu short_switch.cu tensor_conversion.cu tuned.cu
                         whole_limbs.cu BASE cipherbench_bfv32)
cipherbench_kernels(tuned_lite tuned_lite.cu cipherbench_lite_kernels)
