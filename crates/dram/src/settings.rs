//! The memory's settings.

use cipherline_base::{Hertz, Interleaving, Picos, Result, Size, bad_input, choice, section};

use crate::device::{Device, Spec};

choice! {
    /// In which order channels take their turns.
    pub enum ChannelMap {
        /// `plain` up to eight channels, and `xor` above.
        Auto = "auto",
        /// Always the same.
        Plain = "plain",
        /// The channel's number is XORed with all higher bits of the address.
        Xor = "xor",
    }
}

choice! {
    /// How far apart DDR5 writes to one bank group are.
    pub enum WriteSpacing {
        /// As the chip's width asks.
        ByWidth = "by-width",
        /// As on x4 chips, which read before they write.
        X4 = "x4",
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
        /// `same-bank` where the device has it, and otherwise `staggered`.
        Auto = "auto",
        /// One bank of each group at a time, with the ranks in turn. Only DDR5 has it.
        SameBank = "same-bank",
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
        /// The kind of memory, by name or as FILE.toml. `bus` has one channel and no ranks, banks, rows or refresh.
        device: Device = "ddr5-4800";
        /// Memory for data. Security metadata lies in further rows above it.
        capacity: Size = "128GiB", "4KiB" ..= "1024TiB";
        /// Independent DDR channels. A DDR5 DIMM channel is two of them.
        channels: usize = "4", "1" ..= "32";
        /// Ranks on each channel.
        ranks: usize = "2", "1" ..= "8";
        /// Consecutive bytes that stay on one channel; a power of two.
        interleave: Size = "256B", "64B" ..= "1GiB";
        /// Whether an XOR hash picks the channel. `auto` hashes above eight channels.
        channel_map: ChannelMap = "auto";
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
        /// Refresh of one bank in each group, or of whole ranks in turn or at once. `auto` is `same-bank` on DDR5 and `staggered` on DDR4.
        refresh: Refresh = "auto";
        /// Whether DDR5 writes to one bank group are spaced by the chip's width, or always as on x4 chips.
        write_spacing: WriteSpacing = "by-width";
        /// Time in the controller's pipeline and the PHY, added to every read.
        controller_latency: Picos = "20ns", "0" ..= "1ms";
        /// For `bus`: time from a request to its first beat.
        bus_latency: Picos = "80ns", "0" ..= "1ms", if "dram.device" is "bus";
        /// For `bus`: bytes in a beat.
        bus_width: Size = "8B", "1B" ..= "4KiB", if "dram.device" is "bus";
        /// For `bus`: beats in a second.
        bus_clock: Hertz = "200MHz", "1MHz" ..= "100GHz", if "dram.device" is "bus";
        /// For `bus`: banks that each keep a row of 4 KiB open. With 0, every access finds its row open.
        bus_banks: usize = "0", "0" ..= "1024", if "dram.device" is "bus";
        /// For `bus` with banks: time to close a row, and as much again to open another.
        bus_row_latency: Picos = "20ns", "0" ..= "1ms", if "dram.device" is "bus";
    }
}

impl DramSettings {
    /// How addresses are dealt out to the channels. The bus has one.
    pub fn interleaving(&self) -> Interleaving {
        let channels = if self.device.spec().is_some() { self.channels } else { 1 };
        let is_hashed = match self.channel_map {
            ChannelMap::Auto => channels > 8,
            chosen => chosen == ChannelMap::Xor,
        };
        Interleaving::new(channels, self.interleave, is_hashed)
    }

    /// The device's table, as the controller applies it.
    pub(crate) fn spec(&self) -> Option<Spec> {
        self.device.spec().map(|spec| match self.write_spacing {
            WriteSpacing::ByWidth => spec,
            WriteSpacing::X4 => Spec { ccd_l_wr: spec.ccd_l_rmw, ..spec },
        })
    }

    /// Never `auto`.
    pub(crate) fn refresh_in_use(&self) -> Refresh {
        match (self.refresh, self.spec().and_then(|spec| spec.same_bank)) {
            (Refresh::Auto, Some(_)) => Refresh::SameBank,
            (Refresh::Auto, None) => Refresh::Staggered,
            (chosen, _) => chosen,
        }
    }

    /// Refuses what no memory can be built from. The fields are public, so sizes are checked again.
    pub(crate) fn validate(&self) -> Result<()> {
        for (key, value, most) in [
            ("channels", self.channels as u64, 32),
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
        if self.refresh == Refresh::SameBank && self.spec().is_some_and(|it| it.same_bank.is_none())
        {
            return Err(bad_input!(
                "dram.refresh: only DDR5 has same-bank refresh; use staggered or auto"
            ));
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
