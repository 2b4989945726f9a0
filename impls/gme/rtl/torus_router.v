// A router of the concentrated torus. Ports 0 to 3 lead to the next and the last column and the next
// and the last row, and the others to its compute units.
//
// A packet is one flit: {payload, row, column, unit}, with 3 bits for each part of its address. It
// goes along its row first, and the shorter way round each ring. Each input has a queue, and each
// output takes the inputs in turn. A packet enters a ring only where two places are free, so a ring
// always has a gap and never locks up: bubble flow control.
module torus_router #(
    parameter PAYLOAD = 64,
    parameter ROWS = 3,
    parameter COLUMNS = 5,
    parameter UNITS = 8,
    parameter PORTS = UNITS + 4,
    parameter FLIT = PAYLOAD + 9
) (
    input wire clock,
    input wire reset,
    input wire [2:0] row,
    input wire [2:0] column,
    input wire [PORTS-1:0] in_valid,  // Only where in_room was set.
    input wire [PORTS*FLIT-1:0] in_flits,
    output wire [PORTS-1:0] in_room,
    output wire [3:0] in_two_free,
    output wire [PORTS-1:0] out_valid,
    output wire [PORTS*FLIT-1:0] out_flits,
    input wire [PORTS-1:0] out_room,
    input wire [3:0] out_two_free
);
  localparam DEPTH = 4;

  function goes_back(input [2:0] from, input [2:0] to, input [3:0] size);
    goes_back = 2 * (to >= from ? to - from : size + to - from) > size;
  endfunction

  wire [FLIT-1:0] heads[0:PORTS-1];
  wire [3:0] wanted[0:PORTS-1];
  wire [PORTS-1:0] waiting;
  wire [PORTS-1:0] grants[0:PORTS-1];  // By output.

  genvar i, o;
  for (i = 0; i < PORTS; i = i + 1) begin : inputs
    reg [FLIT-1:0] queue[0:DEPTH-1];
    reg [2:0] first, next;
    wire [2:0] held = next - first;
    wire [2:0] to_unit = heads[i][2:0], to_column = heads[i][5:3], to_row = heads[i][8:6];

    assign heads[i] = queue[first[1:0]];
    assign waiting[i] = held != 0;
    assign in_room[i] = held < DEPTH;
    if (i < 4) assign in_two_free[i] = held < DEPTH - 1;
    assign wanted[i] = to_column != column ? {3'd0, goes_back(column, to_column, COLUMNS)}
        : to_row != row ? {3'd1, goes_back(row, to_row, ROWS)} : 4'd4 + to_unit;

    always @(posedge clock) begin
      if (in_valid[i]) queue[next[1:0]] <= in_flits[i*FLIT+:FLIT];
      next  <= reset ? 3'd0 : next + in_valid[i];
      first <= reset ? 3'd0 : first + (waiting[i] && grants[wanted[i]][i]);
    end
  end

  // A packet that leaves by port p arrives at its neighbour's port p, so one that stays on its ring
  // has the same input and output.
  for (o = 0; o < PORTS; o = o + 1) begin : outputs
    reg  [PORTS-1:0] later;  // The inputs after the last that was served.
    wire [PORTS-1:0] asking;
    wire [PORTS-1:0] preferred = |(asking & later) ? asking & later : asking;
    wire [ FLIT-1:0] chosen[0:PORTS];

    assign chosen[0] = {FLIT{1'b0}};
    for (i = 0; i < PORTS; i = i + 1) begin : crossbar
      wire room = o < 4 && i != o ? out_two_free[o%4] : out_room[o];
      assign asking[i]   = waiting[i] && wanted[i] == o && room;
      assign chosen[i+1] = chosen[i] | heads[i] & {FLIT{grants[o][i]}};
    end
    assign grants[o] = preferred & -preferred;
    assign out_valid[o] = |asking;
    assign out_flits[o*FLIT+:FLIT] = chosen[PORTS];

    always @(posedge clock) begin
      if (reset) later <= {PORTS{1'b0}};
      else if (out_valid[o]) later <= -grants[o] ^ grants[o];
    end
  end
endmodule
