//! DDR devices as tables, in data-sheet vocabulary. All are x8 parts with four banks to a group.

use cipherline_base::{Picos, Size};

use crate::Device;

/// A count of DRAM clocks, or the number of one.
pub(crate) type Clock = u64;

/// Bytes that one column command moves.
pub(crate) const BURST_BYTES: u32 = 64;

/// One kind of device. Timings are in clocks.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Spec {
    pub tck: Picos,
    pub bank_groups: u64,
    pub bursts_per_row: u64,
    /// Clocks for which ACT, RD and WR hold the command bus. Other commands take one.
    pub long_command: Clock,
    pub burst: Clock,
    pub cl: Clock,
    pub cwl: Clock,
    pub rcd: Clock,
    pub rp: Clock,
    pub ras: Clock,
    pub rc: Clock,
    pub wr: Clock,
    pub rtp: Clock,
    pub ccd_s: Clock,
    pub ccd_l: Clock,
    pub ccd_l_wr: Clock,
    pub wtr_s: Clock,
    pub wtr_l: Clock,
    pub rrd_s: Clock,
    pub rrd_l: Clock,
    pub faw: Clock,
    pub rfc: Clock,
    pub refi: Clock,
    /// Idle clocks on the data bus before a rank reads after another rank's burst.
    pub rtrs: Clock,
    /// Idle clocks on the data bus between a read's burst and a write's.
    pub turnaround: Clock,
    pub power: Option<Power>,
}

/// One chip's supply in volts and currents in milliamperes, and how chips form a rank.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Power {
    pub chips_per_rank: f64,
    pub rank_capacity: Size,
    pub vdd: f64,
    pub idd0: f64,
    pub idd2n: f64,
    pub idd3n: f64,
    pub idd4r: f64,
    pub idd4w: f64,
    pub idd5b: f64,
}

impl Device {
    /// The table of a DDR device.
    pub(crate) fn spec(self) -> Option<Spec> {
        match self {
            Self::Ddr4_3200 => Some(DDR4_3200),
            Self::Ddr5_4800 => Some(DDR5_4800),
            Self::Ddr5_6400 => Some(DDR5_6400),
            Self::Ddr4_800 => Some(DDR4_800),
            Self::Bus => None,
        }
    }
}

/// DDR4-3200AA, 8 Gb.
const DDR4_3200: Spec = Spec {
    tck: Picos(625),
    bank_groups: 4,
    bursts_per_row: 128,
    long_command: 1,
    burst: 4,
    cl: 22,
    cwl: 16,
    rcd: 22,
    rp: 22,
    ras: 52,
    rc: 74,
    wr: 24,
    rtp: 12,
    ccd_s: 4,
    ccd_l: 8,
    ccd_l_wr: 8,
    wtr_s: 4,
    wtr_l: 12,
    rrd_s: 4,
    rrd_l: 8,
    faw: 34,
    rfc: 560,
    refi: 12_480,
    rtrs: 2,
    turnaround: 2,
    power: Some(Power {
        chips_per_rank: 8.0,
        rank_capacity: Size(8 << 30),
        vdd: 1.2,
        idd0: 57.0,
        idd2n: 37.0,
        idd3n: 52.0,
        idd4r: 168.0,
        idd4w: 150.0,
        idd5b: 250.0,
    }),
};

/// DDR4-3200 with bursts four times as long. It keeps the faster clock, because 13.75 ns is no
/// whole number of 2.5 ns clocks.
const DDR4_800: Spec =
    Spec { burst: 16, ccd_s: 16, ccd_l: 16, ccd_l_wr: 16, power: None, ..DDR4_3200 };

/// DDR5-4800AN, 16 Gb.
const DDR5_4800: Spec = Spec {
    tck: Picos(416),
    bank_groups: 8,
    bursts_per_row: 64,
    long_command: 2,
    burst: 8,
    cl: 34,
    cwl: 32,
    rcd: 34,
    rp: 34,
    ras: 77,
    rc: 111,
    wr: 72,
    rtp: 18,
    ccd_s: 8,
    ccd_l: 12,
    ccd_l_wr: 48,
    wtr_s: 6,
    wtr_l: 24,
    rrd_s: 8,
    rrd_l: 12,
    faw: 32,
    rfc: 295_000u64.div_ceil(416),
    refi: 3_900_000 / 416,
    rtrs: 2,
    turnaround: 4,
    power: None,
};

/// DDR5-6400AN, 16 Gb.
const DDR5_6400: Spec = Spec {
    tck: Picos(312),
    cl: 46,
    cwl: 44,
    rcd: 46,
    rp: 46,
    ras: 103,
    rc: 149,
    wr: 96,
    rtp: 24,
    ccd_l: 16,
    ccd_l_wr: 64,
    wtr_s: 8,
    wtr_l: 32,
    rrd_l: 16,
    rfc: 295_000u64.div_ceil(312),
    refi: 3_900_000 / 312,
    ..DDR5_4800
};
