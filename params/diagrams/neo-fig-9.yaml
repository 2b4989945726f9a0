# The four-step NTT and the radix-16 NTT.
box: [0.92, 0.62]
gap: [0.2, 0.3]
key: {focus: matrix product on tensor cores, step: element-wise product}
panels:
  - title: "(a) Four steps, as in tensorfhe: 2 x 256 = 512 terms"
    boxes:
      a: {text: "256-point transforms of 256 columns\n256 terms", at: [0, 0], span: [3, 1], look: focus, source: impls/tensorfhe/matrix_transform.cu}
      twist: {text: "Twist, and transpose", at: [3.2, 0]}
      b: {text: "256-point transforms of 256 rows\n256 terms", at: [4.4, 0], span: [3, 1], look: focus, source: impls/tensorfhe/matrix_transform.cu}
    arrows: [a > twist, twist > b]
  - title: "(b) Radix 16, as in neo: 4 x 16 = 64 terms"
    boxes:
      a: {text: "16 points\n16 terms", at: [0, 0], look: focus, source: impls/neo/radix16.cu}
      t1: {text: "Twist, and transpose", at: [1, 0]}
      b: {text: "16 points\n16 terms", at: [2, 0], look: focus, source: impls/neo/radix16.cu}
      twist: {text: "Twist, and transpose", at: [3.2, 0]}
      c: {text: "16 points\n16 terms", at: [4.4, 0], look: focus, source: impls/neo/radix16.cu}
      t2: {text: "Twist, and transpose", at: [5.4, 0]}
      d: {text: "16 points\n16 terms", at: [6.4, 0], look: focus, source: impls/neo/radix16.cu}
    groups: {"First launch: a column is 16 x 16": [a, twist], "Second launch: so is a row": [c, d]}
    arrows: [a > t1, t1 > b, b > twist, twist > c, c > t2, t2 > d]
