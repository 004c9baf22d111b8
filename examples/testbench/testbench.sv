// Drives an engine with the files of `cipherline vectors`, in whose folder it is run.
module testbench #(parameter SPLIT = 0);
  `include "vectors.svh"

  localparam READ = 1, WRITE = 2, FLUSH = 3;

  reg [255:0] keys[0:KEYS-1];
  reg [583:0] operations[0:OPERATIONS-1];
  reg [735:0] stored[0:STORED-1], changes[0:CHANGES-1];
  reg [71:0] alarms[0:TAMPERING-1];
  reg [639:0] last_image[0:LINES-1];
  reg [511:0] first_root[0:ROOT-1], last_root[0:ROOT-1];

  reg [7:0] op;
  reg [63:0] address;
  reg [511:0] data, answer;
  integer next = 0, line;

  model #(SPLIT, DATA_LINES, LINES) engine ();

  initial begin
    $readmemh("keys.hex", keys);
    $readmemh("operations.hex", operations);
    $readmemh("stored.hex", stored);
    $readmemh("tampering.hex", changes);
    $readmemh("alarms.hex", alarms);
    $readmemh("initial.hex", engine.memory);
    $readmemh("final.hex", last_image);
    $readmemh("initial_root.hex", first_root);
    $readmemh("root.hex", last_root);

    reset(first_root[0]);
    for (integer number = 0; number < OPERATIONS; number++) apply(number);
    for (line = 0; line < LINES; line++)
      if (engine.memory[line] !== last_image[line]) $fatal(1, "line %0d differs at the end", line);
    if (engine.root !== last_root[0]) $fatal(1, "the root differs at the end");

    next = 0;
    for (integer number = 0; number < TAMPERING; number++) tamper(number);
    $display("PASS: %0d operations, %0d stored lines, %0d overflows, %0d alarms",
             OPERATIONS, STORED, OVERFLOWS, TAMPERING);
  end

  task reset(input [511:0] root);
    engine.reset(keys[KEY_PAD], keys[KEY_MASK], keys[KEY_DOT_LOW], keys[KEY_DOT_HIGH], root);
  endtask

  task apply(input integer number);
    {op, address, data} = operations[number];
    case (op)
      READ: engine.read(address / 64, answer);
      WRITE: engine.write(address / 64, data);
      FLUSH: engine.flush();
    endcase
    if (engine.alarm) $fatal(1, "operation %0d: a false alarm", number);
    if (op == READ && answer !== data) $fatal(1, "operation %0d: the wrong plaintext", number);
    while (next < STORED && stored[next][735:704] == number) begin
      line = stored[next][703:640] / 64;
      if (engine.is_stored[line] !== 1 || engine.memory[line] !== stored[next][639:0])
        $fatal(1, "operation %0d: line %0d is not stored as it should be", number, line);
      engine.is_stored[line] = 0;
      engine.stores = engine.stores - 1;
      next++;
    end
    if (engine.stores != 0) $fatal(1, "operation %0d: more lines were stored", number);
  endtask

  // Each case starts from the final state, and is undone afterwards.
  task tamper(input integer number);
    integer first;
    reset(last_root[0]);
    for (first = next; next < CHANGES && changes[next][735:704] == number; next++)
      engine.memory[changes[next][703:640]/64] = changes[next][639:0];
    engine.read(alarms[number][63:0] / 64, answer);
    if (engine.alarm !== 1) $fatal(1, "tampering %0d: no alarm", number);
    for (integer change = first; change < next; change++) begin
      line = changes[change][703:640] / 64;
      engine.memory[line] = last_image[line];
    end
  endtask
endmodule
