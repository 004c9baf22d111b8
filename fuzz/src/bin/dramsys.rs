#![no_main]

cipherline_fuzz::target!("dramsys-stl", "dramsys-rstl");
