//! Event-driven, command-level DRAM model.
