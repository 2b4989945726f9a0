"""What the adapters of the GPU libraries Cheddar, Phantom and HEonGPU have in common."""
