#![no_main]

cipherline_fuzz::target!("read-write");
