cipherbench_cuda_backend(tuned tensor_conversion.cu tuned.cu whole_limbs.cu BASE cipherbench_narrow)
cipherbench_kernels(tuned_lite tuned_lite.cu cipherbench_suite)
