"""GME's simulator: machines as data, the graphs of real circuits, and its units in Verilog."""
