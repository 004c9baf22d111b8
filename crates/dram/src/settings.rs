//! The memory's settings.

use cipherline_base::{Hertz, Picos, Result, Size, bad_input, choice, section};

choice! {
    /// The kind of memory.
    pub enum Device {
        /// DDR4-3200AA on 64-bit channels of 25.6 GB/s.
        Ddr4_3200 = "ddr4-3200",
        /// DDR5-4800AN on 32-bit channels of 19.2 GB/s.
        Ddr5_4800 = "ddr5-4800",
        /// DDR5-6400AN on 32-bit channels of 25.6 GB/s.
        Ddr5_6400 = "ddr5-6400",
        /// The core of DDR4-3200 behind channels of 6.4 GB/s.
        Ddr4_800 = "ddr4-800",
        /// One shared data bus in front of a memory of fixed latency.
        Bus = "bus",
    }
}

choice! {
    /// How addresses are spread over the banks of a channel.
    pub enum AddressMap {
        /// From the low bits up: column, rank, bank group, bank, row.
        Plain = "plain",
        /// As in Skylake: bank groups, ranks and banks are mixed with the row's low bits.
        Xor = "xor",
    }
}

choice! {
    /// When a row is closed.
    pub enum RowPolicy {
        /// Only for another row or a refresh.
        Open = "open",
        /// Also when it has gone unused for a while.
        Timeout = "timeout",
    }
}

choice! {
    /// When the ranks of a channel are refreshed.
    pub enum Refresh {
        /// One after another, evenly spread over the refresh interval.
        Staggered = "staggered",
        /// All at once.
        Together = "together",
        /// Never.
        Off = "off",
    }
}

section! {
    /// Main memory and its controllers.
    pub struct DramSettings in "dram" {
        /// The kind of memory. `bus` has one channel and no ranks, banks, rows or refresh.
        device: Device = "ddr5-4800";
        /// Memory for data. Security metadata lies in further rows above it.
        capacity: Size = "128GiB", "4KiB" ..= "1024TiB";
        /// Independent DDR channels. A DDR5 module has two.
        channels: usize = "4", "1" ..= "8";
        /// Ranks on each channel.
        ranks: usize = "2", "1" ..= "8";
        /// Consecutive bytes that stay on one channel; a power of two.
        interleave: Size = "256B", "64B" ..= "1GiB";
        /// How addresses are spread over the banks of a channel.
        address_map: AddressMap = "xor";
        /// Reads that may wait on each channel.
        read_queue: usize = "64", "1" ..= "4096";
        /// Writes that may wait on each channel.
        write_queue: usize = "64", "1" ..= "4096";
        /// Writes go before reads once their queue is fuller than this.
        write_high: f64 = "0.8", "0" ..= "1";
        /// Reads go first again once the write queue is emptier than this.
        write_low: f64 = "0.2", "0" ..= "1";
        /// A row that has served more bursts than this loses its priority; 0 sets no cap.
        row_hit_cap: u32 = "16";
        /// Whether a row stays open or is closed after `row_timeout` without use.
        row_policy: RowPolicy = "open";
        /// How long a row may go unused under the `timeout` policy.
        row_timeout: Picos = "500ns", "0" ..= "1ms", if "dram.row_policy" is "timeout";
        /// Whether a channel's ranks are refreshed in turn, at once or never.
        refresh: Refresh = "staggered";
        /// Time in the controller's pipeline and the PHY, added to every read.
        controller_latency: Picos = "20ns", "0" ..= "1ms";
        /// For `bus`: time from a request to its first beat.
        bus_latency: Picos = "80ns", "0" ..= "1ms", if "dram.device" is "bus";
        /// For `bus`: bytes in a beat.
        bus_width: Size = "8B", "1B" ..= "4KiB", if "dram.device" is "bus";
        /// For `bus`: beats in a second.
        bus_clock: Hertz = "200MHz", "1MHz" ..= "100GHz", if "dram.device" is "bus";
    }
}

impl DramSettings {
    /// Refuses what no memory can be built from. The fields are public, so sizes are checked again.
    pub(crate) fn validate(&self) -> Result<()> {
        for (key, value, most) in [
            ("channels", self.channels as u64, 8),
            ("ranks", self.ranks as u64, 8),
            ("read_queue", self.read_queue as u64, 4096),
            ("write_queue", self.write_queue as u64, 4096),
            ("bus_width", self.bus_width.0, 4096),
            ("bus_clock", self.bus_clock.0, 100_000_000_000),
        ] {
            if !(1..=most).contains(&value) {
                return Err(bad_input!("dram.{key}: must be between 1 and {most}, got {value}"));
            }
        }
        if !self.interleave.0.is_power_of_two() || self.interleave.0 < 64 {
            let got = self.interleave;
            return Err(bad_input!("dram.interleave: must be a power of two from 64B, got {got}"));
        }
        if self.write_low > self.write_high {
            return Err(bad_input!(
                "dram.write_low ({}) is above dram.write_high ({}), so draining writes would end \
                 before it starts",
                self.write_low,
                self.write_high
            ));
        }
        Ok(())
    }
}
