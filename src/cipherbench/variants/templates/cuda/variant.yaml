description: A CUDA backend with its own element-wise product.
kind: ours
device: gpu
compile: [backend.cu]
flags: []
options:
  overlap_launches:
    default: true
    help: Schedule each kernel while the one before it ends, from compute capability 9.0.
