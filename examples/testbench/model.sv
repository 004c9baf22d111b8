// sgx1 and sc64 with their default settings, as docs/layouts.md describes them. It has no timing,
// and a cache that never fills. Put your own engine behind the same tasks.
module model #(
    parameter SPLIT = 0,  // 0 is sgx1, and 1 is sc64
    parameter DATA_LINES = 1,
    parameter LINES = 1
);
  localparam ARITY = SPLIT ? 64 : 8;
  localparam [63:0] TAG_MASK = SPLIT ? ~64'd0 : ~64'd0 >> 8;
  localparam MOST_LEVELS = 16;

  reg [639:0] memory[0:LINES-1];
  reg is_stored[0:LINES-1];  // set by each store, for the testbench to clear
  integer stores = 0;  // how many of those are set
  reg alarm = 0;
  reg [511:0] root, factors;

  reg [511:0] cache[DATA_LINES:LINES-1];
  reg is_cached[DATA_LINES:LINES-1], is_dirty[DATA_LINES:LINES-1];
  // The first line of the data, of each level of the tree, and of the MACs.
  integer start[0:MOST_LEVELS], top;

  aes128 pad_cipher ();
  aes128 mask_cipher ();

  task reset(input [255:0] pad, mask, dot_low, dot_high, input [511:0] first_root);
    integer lines, i;
    pad_cipher.expand(pad[255:128]);
    mask_cipher.expand(mask[255:128]);
    factors = {swapped(dot_high[127:0]), swapped(dot_high[255:128]),
               swapped(dot_low[127:0]), swapped(dot_low[255:128])};
    start[0] = 0;
    top = 0;
    for (lines = DATA_LINES; lines > 1; lines = (lines + ARITY - 1) / ARITY) begin
      start[top+1] = start[top] + lines;
      top++;
    end
    for (i = DATA_LINES; i < LINES; i++) {is_cached[i], is_dirty[i]} = 0;
    {root, alarm} = {first_root, 1'b0};
  endtask

  task read(input integer line, output [511:0] plain);
    reg [63:0] counter;
    counter_of(line, counter);
    open_data(line, counter, plain);
  endtask

  task write(input integer line, input [511:0] plain);
    reg [63:0] counter;
    raise(line, counter);
    seal_data(line, counter, plain);
  endtask

  // In the order of addresses, so that a parent goes after its children have made it dirty.
  task flush;
    reg [63:0] counter;
    for (integer line = DATA_LINES; line < LINES; line++) begin
      if (is_dirty[line]) begin
        if (line >= start[top]) store(line, cache[line]);
        else begin
          raise(line, counter);
          seal_node(line, counter, cache[line]);
        end
      end
      {is_cached[line], is_dirty[line]} = 0;
    end
  endtask

  task automatic counter_of(input integer line, output [63:0] counter);
    reg [511:0] node;
    parent_of(line, node);
    counter = counter_in(node, place(line) % ARITY);
  endtask

  task automatic parent_of(input integer line, output [511:0] node);
    integer parent = parent_line(line);
    reg [63:0] counter;
    if (parent < start[top] && !is_cached[parent]) begin
      counter_of(parent, counter);
      open_node(parent, counter, node);
      {cache[parent], is_cached[parent]} = {node, 1'b1};
    end
    node = parent < start[top] ? cache[parent] : root;
  endtask

  task automatic raise(input integer line, output [63:0] counter);
    integer slot = place(line) % ARITY, parent = parent_line(line);
    reg [511:0] old, node;
    reg overflows;
    parent_of(line, old);
    node = old;
    overflows = SPLIT && &old[64+6*slot+:6];
    if (!SPLIT) node[56*slot+:56] = old[56*slot+:56] + 1;
    else if (!overflows) node[64+6*slot+:6] = old[64+6*slot+:6] + 1;
    else node = old[63:0] + 512'd1;
    if (parent < start[top]) {cache[parent], is_dirty[parent]} = {node, 1'b1};
    else root = node;
    counter = counter_in(node, slot);
    for (integer other = 0; overflows && other < ARITY; other++)
      if (other != slot && line - slot + other < start[level(line)+1])
        rebind(line - slot + other, counter_in(old, other), counter_in(node, other));
  endtask

  task automatic rebind(input integer line, input [63:0] old, counter);
    reg [511:0] plain;
    if (line < DATA_LINES) begin
      open_data(line, old, plain);
      seal_data(line, counter, plain);
    end else if (!is_dirty[line]) begin
      open_node(line, old, plain);
      seal_node(line, counter, plain);
    end
  endtask

  task open_data(input integer line, input [63:0] counter, output [511:0] plain);
    reg [63:0] stored_tag;
    if (SPLIT) stored_tag = memory[line][575:512];
    else begin
      load_macs(line);
      stored_tag = cache[start[top]+line/8][64*(line%8)+:64];
    end
    alarm |= stored_tag !== tag(line, counter, memory[line][511:0]);
    plain = memory[line][511:0] ^ pad(line, counter);
  endtask

  task seal_data(input integer line, input [63:0] counter, input [511:0] plain);
    reg [511:0] text, macs;
    text = plain ^ pad(line, counter);
    if (SPLIT) store(line, with_parity({tag(line, counter, text), text}));
    else begin
      store(line, text);
      load_macs(line);
      macs = cache[start[top]+line/8];
      macs[64*(line%8)+:64] = tag(line, counter, text);
      {cache[start[top]+line/8], is_dirty[start[top]+line/8]} = {macs, 1'b1};
    end
  endtask

  // Both formats fill words 0 to 6, which leaves word 7 for the tag.
  task open_node(input integer line, input [63:0] counter, output [511:0] node);
    node = memory[line][447:0];
    alarm |= memory[line][511:448] !== tag(line, counter, node);
  endtask

  task seal_node(input integer line, input [63:0] counter, input [511:0] node);
    reg [511:0] sealed;
    sealed = {tag(line, counter, node), node[447:0]};
    store(line, SPLIT ? with_parity(sealed) : sealed);
  endtask

  task load_macs(input integer line);
    integer macs;
    macs = start[top] + line / 8;
    if (!is_cached[macs]) {cache[macs], is_cached[macs]} = {memory[macs][511:0], 1'b1};
  endtask

  task store(input integer line, input [639:0] contents);
    stores += is_stored[line] !== 1;
    {memory[line], is_stored[line]} = {contents, 1'b1};
  endtask

  function [63:0] counter_in(input [511:0] node, input integer slot);
    counter_in = SPLIT ? {node[57:0], node[64+6*slot+:6]} : node[56*slot+:56];
  endfunction

  function [511:0] pad(input [63:0] line, counter);
    for (integer j = 0; j < 4; j++)
      pad[128*j+:128] = swapped(pad_cipher.encrypted({64'd64 * line + 64'd16 * j, counter}));
  endfunction

  function [63:0] tag(input [63:0] line, counter, input [511:0] covered);
    reg [63:0] term;
    tag = swapped(mask_cipher.encrypted({64'd64 * line, counter}));
    for (integer k = 0; k < 512; k++) begin
      term = k % 64 == 0 ? covered[k+:64] : term << 1 ^ (term[63] ? 64'h1b : 64'h0);
      if (factors[k]) tag ^= term;
    end
    tag &= TAG_MASK;
  endfunction

  function [639:0] with_parity(input [575:0] words);
    with_parity = words;
    for (integer i = 0; i < 9; i++) with_parity[639:576] ^= words[64*i+:64];
  endfunction

  // AES blocks and keys have byte 0 highest, and lines have it lowest.
  function [127:0] swapped(input [127:0] block);
    for (integer i = 0; i < 16; i++) swapped[8*i+:8] = block[120-8*i+:8];
  endfunction

  // Data is 0 here, and the leaves are 1.
  function integer level(input integer line);
    level = 0;
    while (line >= start[level+1]) level++;
  endfunction

  function integer place(input integer line);
    place = line - start[level(line)];
  endfunction

  function integer parent_line(input integer line);
    parent_line = start[level(line)+1] + place(line) / ARITY;
  endfunction
endmodule
