"""Chooses the CUDA compiler, for cipherbench's own build, for its images and for plug-ins.

It runs before cipherbench is built, so it imports only the standard library and NVML's binding.
"""
