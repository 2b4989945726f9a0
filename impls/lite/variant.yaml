description: LITE as the thesis designs it, with shuffles, padding and AES tables read through the cache.
kind: reimplementation
device: gpu
schemes: [lite]
colour: "#009e73"
marker: P
kernels:
  library: lite
  options:
    kernels:
      default: persistent
      choices: [persistent, ordinary]
      help: One launch for a whole benchmark, or launches as its suite makes them.
    mode:
      default: xts
      choices: [xts, xex, xe, ecb]
      help: How the address enters the cipher.
    unit_bytes:
      default: 16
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
    shuffle:
      default: delayed
      choices: [none, naive, masked, delayed, direct]
      help: delayed is masked too. direct has no shuffles in loads, as each lane reads its whole block.
    cipher:
      default: true
      help: Without it, only the shuffles and the padding remain.
    rounds:
      default: 10
      choices: ["1", "2", "3", "4", "5", "6", "7", "8", "9", "10"]
      help: Fewer than ten are insecure, and only time a cheaper cipher.
    padding:
      default: selective
      choices: [full, selective]
      help: Whether an irregular benchmark pads all its arrays, or only those that it writes.
