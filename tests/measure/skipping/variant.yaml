description: A backend that leaves out some of its work.
kind: ours
device: cpu
compile: [backend.cpp]
flags: [-O0]
options:
  fault: {default: none, help: What to leave out.}
