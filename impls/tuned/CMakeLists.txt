cipherbench_cuda_backend(tuned tensor_conversion.cu tuned.cu)
cipherbench_kernels(tuned_lite tuned_lite.cu cipherbench_suite)
