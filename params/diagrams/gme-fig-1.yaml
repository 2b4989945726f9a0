# What each party sees of an outsourced computation.
box: [1.4, 0.62]
gap: [0.6, 0.3]
key: {data: secret, store: public, step: code}
panels:
  - boxes:
      secret: {text: "Inputs, results and the secret key", at: [0, 0], span: [1, 2], look: data}
      encrypt: {text: Make keys; encode and encrypt, at: [1, 0], source: impls/engine/src/client.cpp}
      decrypt: {text: Decrypt and decode, at: [1, 1], source: impls/engine/src/client.cpp}
      sent: {text: Ciphertexts and switching keys, at: [2, 0], look: store}
      back: {text: Ciphertexts, at: [2, 1], look: store}
      server: {text: "Add, multiply, rotate and bootstrap", at: [3, 0], span: [1, 2], source: impls/engine/src/server.cpp}
    groups: {Client: [secret, decrypt], Open to eavesdroppers: [sent, back], Cloud provider: [server]}
    arrows: [secret > encrypt, encrypt > sent, sent > server, server > back, back > decrypt, decrypt > secret]
