//! Compression, archives, UTF-16 and the choice of a format.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| cipherline_fuzz::read(bytes, None));
