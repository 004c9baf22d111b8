//! Settings of the hardware that every scheme runs on.

use cipherline_base::{Picos, choice, section};

choice! {
    /// When a read's plaintext goes to the core.
    pub enum ReleasePolicy {
        /// After all its checks.
        Strict = "strict",
        /// As soon as it is decrypted; checks finish behind it.
        Speculative = "speculative",
    }
}

choice! {
    /// The length of AES keys.
    pub enum KeyBits {
        /// AES-128.
        Aes128 = "128",
        /// AES-256.
        Aes256 = "256",
    }
}

section! {
    /// The engine's queues and release policy.
    pub struct EngineSettings in "engine" {
        /// Whether the core gets a line after all its checks, or as soon as it is decrypted.
        release: ReleasePolicy = "strict";
        /// Reads in progress at once, from admission to their last check.
        read_queue: usize = "256", "1" ..= "65536";
        /// Write-backs in progress at once, until the memory controller takes them.
        write_queue: usize = "64", "1" ..= "65536";
        /// Metadata writes that may wait before the engine stops admitting requests.
        metadata_write_queue: usize = "128", "1" ..= "65536";
        /// Counter overflows handled at once. One more stalls the cache.
        overflows: usize = "2", "1" ..= "1024";
        /// Lines that all overflows together may have in progress.
        overflow_slots: usize = "8", "1" ..= "1024";
    }
}

section! {
    /// The cipher hardware, shared by all channels.
    pub struct CipherSettings in "cipher" {
        /// Length of AES keys.
        key_bits: KeyBits = "128";
        /// Latency of AES-128. AES-256 takes 1.4 times as long, for its 14 rounds.
        aes_latency: Picos = "10ns", "0" ..= "100us";
        /// Pipelined AES units.
        aes_units: usize = "8", "1" ..= "4096";
        /// Time between two 16-byte blocks entering one AES unit.
        aes_interval: Picos = "1ns", "0" ..= "100us";
        /// Latency of hashing one line.
        hash_latency: Picos = "1ns", "0" ..= "100us";
        /// Pipelined hash units.
        hash_units: usize = "2", "1" ..= "4096";
        /// Time between two lines entering one hash unit.
        hash_interval: Picos = "1ns", "0" ..= "100us";
        /// Latency of applying a pad or a MAC mask.
        xor_latency: Picos = "250ps", "0" ..= "100us";
        /// Latency of a MAC's Galois-field dot product.
        dot_product_latency: Picos = "750ps", "0" ..= "100us";
    }
}

impl CipherSettings {
    /// The latency of AES at the chosen key length.
    pub fn keyed_aes_latency(&self) -> Picos {
        match self.key_bits {
            KeyBits::Aes128 => self.aes_latency,
            KeyBits::Aes256 => Picos(self.aes_latency.0 * 14 / 10),
        }
    }
}
