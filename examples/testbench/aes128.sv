// AES-128 encryption, from FIPS 197. Byte 0 of a block is its highest.
module aes128;
  reg [7:0] s_box[0:255];
  // A byte's share of its column after SubBytes and MixColumns, were it in row 0.
  reg [31:0] mixed[0:255];
  reg [127:0] round_key[0:10];

  task expand(input [127:0] key);
    reg [7:0] power[0:255], x, round_constant;
    reg [31:0] word;
    power[0] = 1;
    for (integer i = 1; i < 256; i++) power[i] = power[i-1] ^ twice(power[i-1]);
    s_box[0] = 8'h63;
    for (integer i = 0; i < 255; i++) begin
      x = power[255-i];
      s_box[power[i]] = x ^ {x[6:0], x[7]} ^ {x[5:0], x[7:6]} ^ {x[4:0], x[7:5]}
          ^ {x[3:0], x[7:4]} ^ 8'h63;
    end
    for (integer i = 0; i < 256; i++)
      mixed[i] = {twice(s_box[i]), s_box[i], s_box[i], twice(s_box[i]) ^ s_box[i]};
    {round_key[0], round_constant} = {key, 8'd1};
    for (integer round = 1; round <= 10; round++) begin
      word = {s_box[key[23:16]] ^ round_constant, s_box[key[15:8]], s_box[key[7:0]], s_box[key[31:24]]};
      key = key ^ key >> 32 ^ key >> 64 ^ key >> 96 ^ {4{word}};
      {round_key[round], round_constant} = {key, twice(round_constant)};
    end
  endtask

  function [127:0] encrypted(input [127:0] block);
    reg [7:0] a, b, c, d;
    reg [31:0] p, q, r;
    encrypted = block ^ round_key[0];
    for (integer round = 1; round <= 10; round++) begin
      block = encrypted;
      repeat (4) begin
        // ShiftRows takes each column from a diagonal.
        {a, b, c, d} = {block[127:120], block[87:80], block[47:40], block[7:0]};
        {p, q, r} = {mixed[b], mixed[c], mixed[d]};
        encrypted = {encrypted[95:0], round == 10 ? {s_box[a], s_box[b], s_box[c], s_box[d]}
            : mixed[a] ^ {p[7:0], p[31:8]} ^ {q[15:0], q[31:16]} ^ {r[23:0], r[31:24]}};
        block = {block[95:0], block[127:96]};
      end
      encrypted ^= round_key[round];
    end
  endfunction

  function [7:0] twice(input [7:0] x);
    twice = {x[6:0], 1'b0} ^ (x[7] ? 8'h1b : 8'h00);
  endfunction
endmodule
