# One homomorphic computation, and what of it is timed.
box: [1.25, 0.5]
gap: [0.45, 0.4]
key: {data: values in clear, step: needs the secret key or values in clear, focus: timed}
panels:
  - boxes:
      values: {text: Inputs, at: [0, 0], look: data}
      encode: {text: Encode into slots, at: [1, 0], source: src/cipherbench/fhe/schemes.py}
      encrypt: {text: Encrypt, at: [2, 0], source: impls/engine/src/client.cpp}
      evaluate: {text: "Evaluate the circuit, with public switching keys only", at: [3.4, 0], span: [1, 2], look: focus, source: impls/engine/src/server.cpp}
      decrypt: {text: Decrypt, at: [2, 1], source: impls/engine/src/client.cpp}
      decode: {text: Decode, at: [1, 1], source: src/cipherbench/fhe/schemes.py}
      result: {text: "Results, checked by the oracle", at: [0, 1], look: data, source: src/cipherbench/measure/verify.py}
    groups: {Client: [values, encrypt, result], Untrusted server: [evaluate]}
    arrows: [values > encode, encode > encrypt, "encrypt > evaluate: ciphertexts",
      "evaluate > decrypt: ciphertexts", decrypt > decode, decode > result]
