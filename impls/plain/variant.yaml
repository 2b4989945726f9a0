description: LITE's benchmarks without encryption, which also count the cipher's work for the floor.
kind: ours
device: gpu
schemes: [lite]
colour: "#999999"
marker: D
kernels:
  library: plain
  options:
    kernels:
      default: persistent
      choices: [persistent, ordinary]
      help: One launch for a whole benchmark, or launches as its suite makes them.
