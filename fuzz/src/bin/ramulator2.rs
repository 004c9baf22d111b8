#![no_main]

cipherline_fuzz::target!("ramulator2-simpleo3", "ramulator2-loadstore");
