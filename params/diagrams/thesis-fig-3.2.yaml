# AES-XTS on one block of device memory.
box: [1.3, 0.5]
key: {data: 128 bits, step: computed in registers, store: key}
panels:
  - boxes:
      address: {text: "Address: unit i, block j", at: [0, 1], look: data}
      k2: {text: "Tweak key K'", at: [1, 0], look: store}
      tweak: {text: AES-128 of i, at: [1, 1], source: impls/lite/include/lite/device_domain.cuh}
      mask: {text: "Mask M: times x^j in GF(2^128)", at: [2, 1], source: impls/lite/include/lite/domain.hpp}
      plain: {text: Plaintext block, at: [3, 0], look: data}
      before: {text: XOR, at: [3, 1]}
      aes: {text: "AES-128: ten rounds of lookups", at: [3, 2], source: impls/lite/include/lite/tables.cuh}
      k1: {text: Data key K, at: [4, 2], look: store}
      after: {text: XOR, at: [3, 3]}
      cipher: {text: Ciphertext block, at: [4, 3], look: data}
    arrows: [address > tweak, k2 > tweak, tweak > mask, mask > before, plain > before, before > aes,
      k1 > aes, aes > after, mask |> after, after > cipher]
