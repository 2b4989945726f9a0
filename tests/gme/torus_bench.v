// The 3 x 5 torus. Unit u sends the EACH flits of its part of vectors.hex as fast as it may, and
// takes flits in one cycle of every PACE. Prints each link that a flit crosses, and each arrival.
module bench;
  parameter EACH = 1, PACE = 1, CYCLES = 1;
  localparam PAYLOAD = 15, FLIT = PAYLOAD + 9, PORTS = 12;
  reg [FLIT-1:0] vectors[0:120*EACH-1];
  reg clock = 0, reset = 1;
  integer cycle = 0, arrived = 0;
  wire [PORTS-1:0] out_valid[0:14], in_room[0:14];
  wire [PORTS*FLIT-1:0] out_flits[0:14];
  wire [3:0] in_two_free[0:14];

  function integer neighbour(input integer router, input integer port);
    neighbour = port < 2 ? router / 5 * 5 + (router + (port == 0 ? 1 : 4)) % 5
        : (router + (port == 2 ? 5 : 10)) % 15;
  endfunction

  genvar r, p;
  for (r = 0; r < 15; r = r + 1) begin : routers
    wire [PORTS-1:0] in_valid, out_room;
    wire [PORTS*FLIT-1:0] in_flits;
    wire [3:0] out_two_free;
    wire [2:0] row = r / 5, column = r % 5;
    torus_router #(.PAYLOAD(PAYLOAD)) router (
        clock, reset, row, column, in_valid, in_flits, in_room[r], in_two_free[r],
        out_valid[r], out_flits[r], out_room, out_two_free);

    for (p = 0; p < PORTS; p = p + 1) begin : ports
      wire [PAYLOAD-1:0] leaving = out_flits[r][p*FLIT+9+:PAYLOAD];
      if (p < 4) begin
        assign in_valid[p] = out_valid[neighbour(r, p^1)][p];
        assign in_flits[p*FLIT+:FLIT] = out_flits[neighbour(r, p^1)][p*FLIT+:FLIT];
        assign out_room[p] = in_room[neighbour(r, p)][p];
        assign out_two_free[p] = in_two_free[neighbour(r, p)][p];
        always @(posedge clock) if (!reset && out_valid[r][p]) $display("%0d -1", leaving);
      end else begin
        integer sent = 0;
        assign in_valid[p] = !reset && sent < EACH && in_room[r][p];
        assign in_flits[p*FLIT+:FLIT] = vectors[(8*r+p-4)*EACH+sent%EACH];
        assign out_room[p] = (cycle + r + p) % PACE == 0;
        always @(posedge clock) begin
          sent <= sent + in_valid[p];
          if (!reset && out_valid[r][p]) begin
            $display("%0d %0d", leaving, 8 * r + p - 4);
            arrived = arrived + 1;
          end
        end
      end
    end
  end

  initial begin
    $readmemh("vectors.hex", vectors);
    for (cycle = 0; cycle < CYCLES && arrived < 120 * EACH; cycle = cycle + 1) begin
      #1 clock = 1;
      #1 clock = 0;
      reset = 0;
    end
  end
endmodule
