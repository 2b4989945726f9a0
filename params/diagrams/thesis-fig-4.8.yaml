# The five steps of an element-wise offload.
box: [1.35, 0.55]
gap: [0.85, 0.3]
panels:
  - boxes:
      rows: {text: "Each operand: a row for each prime, not adjacent", at: [0, 0], look: data}
      sent: {text: Rows side by side in a pinned buffer, at: [1, 0], look: store, source: impls/shared/offload/lane.cu}
      operands: {text: Operands, at: [2.1, 0], look: store}
      kernel: {text: "3. One kernel for all rows", at: [2.1, 1], look: focus, source: impls/boostcom/boostcom.cu}
      result: {text: Result, at: [2.1, 2], look: store}
      received: {text: A pinned buffer, at: [1, 2], look: store, source: impls/shared/offload/lane.cu}
      out: {text: The result's rows, at: [0, 2], look: data}
    groups: {Host: [rows, received], GPU: [operands, result]}
    arrows: ["rows > sent: 1. gather", "sent > operands: 2. upload", operands > kernel, kernel > result,
      "result > received: 4. download", "received > out: 5. scatter"]
