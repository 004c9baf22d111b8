#![no_main]

cipherline_fuzz::target!("nvmain");
