#![no_main]

cipherline_fuzz::target!("dramsim2-misc");
