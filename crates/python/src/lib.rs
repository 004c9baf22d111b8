//! The Python module `cipherline._native`: the core with nothing added.

cipherline_plugin::plugin!(|_| {});
