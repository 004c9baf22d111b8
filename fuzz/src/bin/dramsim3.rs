#![no_main]

cipherline_fuzz::target!("dramsim3");
