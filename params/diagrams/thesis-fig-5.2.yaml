# A compressed ciphertext's way to the arithmetic units.
box: [1.25, 0.62]
key: {store: packed or seeded, focus: in place of new hardware, data: whole words}
panels:
  - boxes:
      dram: {text: "DRAM: w bits a value", at: [0, 0], look: store}
      caches: {text: L2 and L1, at: [1, 0], look: store}
      seed: {text: "A seed of 40 bytes, as a kernel argument", at: [1, 1], look: store, source: impls/compression/halves.cu}
      convert: {text: "Bits to integers: shifts of planes", at: [2.1, 0], look: focus, source: impls/compression/fragment.cuh}
      generate: {text: "Generator: ChaCha8, with rejection", at: [2.1, 1], look: focus, source: impls/engine/include/cipherbench/random.hpp}
      registers: {text: "Registers: 8 words a lane", at: [3.1, 0], span: [1, 2], look: data}
      units: {text: Modular arithmetic, at: [4.1, 0], span: [1, 2], source: impls/compression/chains.cu}
    groups: {Multiprocessor: [convert, units]}
    arrows: [dram <> caches, caches <> convert, seed > generate, convert <> registers,
      generate > registers, registers <> units]
