description: Multi-GPU FV, with the discrete Galois transform and polynomials divided among devices.
kind: reimplementation
device: gpu
library: multi_gpu
schemes: [bfv]
colour: "#6a3d9a"
marker: P
options:
  devices:
    default: "0"
    pattern: "[0-9]{1,2}(, ?[0-9]{1,2}){0,15}"
    help: The GPU of each of 1 to 16 partitions, by number, as in 0,1. Partitions may share one.
  exchange:
    default: peer
    choices: [peer, pinned, pageable, unified]
    help: Copy between GPUs directly, or through pinned, pageable or unified memory.
  strided:
    default: true
    help: One copy takes the same strip of all polynomials in a batch. Otherwise each has its own.
  spread:
    default: false
    help: Give each partition whole ciphertexts of a batch to multiply, and a copy of the key.
  meter:
    default: false
    help: Run the partitions in turn, and record each one's time.
