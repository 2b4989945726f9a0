# The search for the fewest digits to compare.
box: [1.4, 0.6]
gap: [0.5, 0.4]
key: {focus: decision, step: step, data: result}
panels:
  - boxes:
      start: {text: "k = $digits, all the digits", at: [0, 0], source: src/cipherbench/circuits/precision.py}
      score: {text: "Score held-out images, comparing k digits", at: [1, 0], source: src/cipherbench/workloads/applications/cnn.py}
      holds: {text: "At least the wanted accuracy?", at: [2, 0], look: focus}
      fewer: {text: "k = k - 1", at: [2, 1]}
      left: {text: "k > 0?", at: [1, 1], look: focus}
      done: {text: "Compare k + 1 digits; refuse if all $digits fall short", at: [3, 0], look: data}
      one: {text: Compare 1 digit, at: [0, 1], look: data}
    arrows: [start > score, score > holds, "holds > fewer: yes", "holds > done: no", fewer > left,
      "left > score: yes", "left > one: no"]
