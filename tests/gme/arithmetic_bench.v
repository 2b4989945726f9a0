// Feeds a line of vectors.hex to both units in each cycle, and prints what they hold after it.
module bench;
  parameter LINES = 1;
  reg [263:0] vectors[0:LINES-1];
  reg clock = 0;
  reg [5:0] bits;
  reg keep, add;
  reg [63:0] a, b, q, ratio;
  wire [127:0] sum;
  wire [63:0] direct, product;
  integer line;

  wmac multiplier (clock, keep, a, b, sum);
  mod_unit alone (clock, add, {a, b}, q, bits, ratio, direct);
  mod_unit after (clock, 1'b0, sum, q, bits, ratio, product);

  initial begin
    $readmemh("vectors.hex", vectors);
    for (line = 0; line < LINES; line = line + 1) begin
      {keep, add, bits, q, ratio, a, b} = vectors[line];
      #1 clock = 1;
      #1 clock = 0;
      $display("%h %h %h", sum, direct, product);
    end
  end
endmodule
