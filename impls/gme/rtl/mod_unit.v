// The modular unit of one lane. It takes an operand in every cycle, and has its result four later.
//
// mod-red is x modulo q, for x below 2^(2 bits). On WMAC's product that is mod-mul. With `add` it is
// mod-add of the two halves of x, each below q.
//
// Barrett's quotient has two more bits on each side than usual, so that it is at most 1 short and
// one comparison ends the reduction. The scalar operands must stay while any result is on its way.
module mod_unit #(
    parameter WIDTH = 64
) (
    input wire clock,
    input wire add,
    input wire [2*WIDTH-1:0] x,
    input wire [WIDTH-1:0] q,
    input wire [$clog2(WIDTH)-1:0] bits,  // Of q: from 2 to WIDTH - 2.
    input wire [WIDTH-1:0] ratio,  // 2^(2 bits + 1) / q, rounded down. q is odd.
    output reg [WIDTH-1:0] result
);
  reg [WIDTH-1:0] top, low, later_low, remainder;
  reg [2*WIDTH-1:0] estimate;
  wire [WIDTH-1:0] quotient = estimate >> (bits + 3);

  always @(posedge clock) begin
    top <= add ? {WIDTH{1'b0}} : x >> (bits - 2);
    low <= x[WIDTH-1:0] + (add ? x[2*WIDTH-1:WIDTH] : {WIDTH{1'b0}});
    estimate <= top * ratio;
    later_low <= low;
    remainder <= later_low - quotient * q;
    result <= remainder >= q ? remainder - q : remainder;
  end
endmodule
