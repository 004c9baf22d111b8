#![no_main]

cipherline_fuzz::target!("champsim", "champsim-cloudsuite");
