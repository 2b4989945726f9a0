// The wide multiply-accumulate unit of one lane: sum = a * b, plus the last sum if `keep`.
// It takes operands in every cycle, and has the sum two cycles later. Sums wrap at 2 WIDTH bits.
module wmac #(
    parameter WIDTH = 64
) (
    input wire clock,
    input wire keep,
    input wire [WIDTH-1:0] a,
    input wire [WIDTH-1:0] b,
    output reg [2*WIDTH-1:0] sum
);
  reg [2*WIDTH-1:0] product;
  reg keeps;

  always @(posedge clock) begin
    product <= a * b;
    keeps <= keep;
    sum <= product + (keeps ? sum : {2 * WIDTH{1'b0}});
  end
endmodule
