cipherbench_kernels(plain plain.cu cipherbench_suite)
