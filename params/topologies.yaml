# How GPUs are joined, for the model of transfers between partitions. Partitions take the cards in
# this order. Cards of one group copy directly, and others through the host's memory.
K80:
  description: The multi-GPU paper's two groups of four K80s on PCIe 3.
  groups: [4, 4]
  link_gb_per_s: 16
P100:
  description: Its three P100s and one V100 on PCIe 3.
  groups: [3, 1]
  link_gb_per_s: 16
NVLink:
  description: Eight cards on NVLink, at the rate that the paper gives for it.
  groups: [8]
  link_gb_per_s: 80
