#![no_main]

cipherline_fuzz::target!("gem5-packet", "gem5-text", "gem5-text-pc");
