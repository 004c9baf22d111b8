#![no_main]

cipherline_fuzz::target!("dinero", "dinero-extended");
