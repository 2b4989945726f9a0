description: Our GPU design, with FP64 transforms, tensor-core base conversion and a seven-launch key switch.
kind: ours
device: gpu
library: tuned
schemes: [bgv, bfv, ckks, lite]
colour: "#d55e00"
marker: o
options:
  arithmetic:
    default: auto
    choices: [auto, fp64, integer]
    help: For primes of up to 48 bits. auto takes FP64 on cards where it is fast.
  fuse:
    default: true
    help: Use the fused key switch, with tensor-core conversion on power-of-two rings.
  pack:
    default: true
    help: Hold values in 4 to 6 bytes, if no prime has more than 48 bits. BFV on 30 bits then takes 32-bit kernels. Needs fuse.
  one_launch:
    default: true
    help: Run short key switches in one launch. Needs fuse.
  overlap_launches:
    default: true
    help: Schedule each kernel while the one before it ends (compute capability 9.0 and up).
  klss:
    default: false
    help: KLSS key switching, in place of the hybrid method. No result changes.
kernels:
  library: tuned_lite
  options:
    mode:
      default: xts
      choices: [xts, xex, xe, ecb]
      help: How the address enters the cipher.
    unit_bytes:
      default: 4096
      choices: ["16", "32", "64", "128", "256", "512", "1024", "2048", "4096", "8192", "16384", "32768", "65536"]
      help: The data unit, whose blocks share a tweak.
    tweak:
      default: virtual
      choices: [virtual, physical]
      help: physical looks each page up in a table of host addresses, which are seeded stand-ins.
    protect:
      default: all
      choices: [all, inputs, outputs]
      help: Which arrays are encrypted. Scratch arrays count as outputs.
    atomics:
      default: auto
      choices: [auto, lock]
      help: auto takes a 128-bit compare-and-swap from compute capability 9.0 on, and locks before.
    tables:
      default: auto
      choices: [auto, narrow]
      help: auto gives each lane its own AES tables, where a block may have 208 KiB of shared memory.
    crossing:
      default: false
      help: Take inputs and result through two other domains, as a hardware TEE must, and time that.
