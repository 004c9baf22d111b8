#![no_main]

cipherline_fuzz::target!("ramulator-dram");
