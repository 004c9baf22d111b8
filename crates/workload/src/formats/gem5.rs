//! gem5's packet traces: `gem5`, then protobuf messages after their lengths.

use std::collections::BTreeSet;

use cipherline_base::{Error, Result, Warning, bad_input};
use prost::Message;

use super::accesses::{LARGEST_ACCESS, LAST_PICOSECOND, not_simulated, push_request};
use super::gem5_commands::{Effect, Numbering};
use crate::trace::{Codec, Decoder, Fit, Format, Input};
use crate::{BATCH, Description, Kind, Pacing, Record};

pub const FORMAT: Format = Format {
    name: "gem5-packet",
    about: "gem5's protobuf packet trace",
    pacing: Pacing::Time,
    filtered: true,
    physical: true,
    codec: Codec { fit, open },
};

const MAGIC: &[u8] = b"gem5";
const LONGEST_MESSAGE: usize = 1 << 16;

#[derive(Message)]
struct Header {
    #[prost(uint64, tag = "3")]
    ticks_per_second: u64,
}

/// Elastic and instruction traces have a number where a packet trace has its list of names.
#[derive(Message)]
struct OtherHeader {
    #[prost(uint64, optional, tag = "4")]
    number: Option<u64>,
}

#[derive(Message)]
struct Packet {
    #[prost(uint64, optional, tag = "1")]
    tick: Option<u64>,
    #[prost(uint32, optional, tag = "2")]
    command: Option<u32>,
    #[prost(uint64, optional, tag = "3")]
    address: Option<u64>,
    #[prost(uint64, tag = "4")]
    size: u64,
}

fn fit(input: &Input) -> Fit {
    // The header's first field tells it from a title that starts with the same word.
    let mut rest = input.head().strip_prefix(MAGIC).unwrap_or(&[]);
    let length = prost::decode_length_delimiter(&mut rest).unwrap_or(0);
    let has_field = matches!(rest, [0x0a, name, ..] if usize::from(*name) < length);
    Fit::of_magic(has_field && rest.iter().take(length).any(|&byte| byte == 0x18))
}

fn open(input: Input, _: &mut Description) -> Result<Box<dyn Decoder>> {
    if !input.head().starts_with(MAGIC) {
        return Err(bad_input!("{}: it does not start with \"gem5\"", input.place));
    }
    let numbering = numbering_of(&input);
    let mut trace = Packets {
        input,
        buffer: Vec::new(),
        at: 0,
        count: 0,
        ticks_per_second: 0,
        first_tick: None,
        numbering,
        without_data: 0,
    };
    trace.input.read_up_to(MAGIC.len(), &mut Vec::new())?;
    let header = trace.next_message()?.unwrap_or(&[]);
    let is_other = OtherHeader::decode(header).is_ok_and(|header| header.number.is_some());
    trace.ticks_per_second = Header::decode(header).map_or(0, |header| header.ticks_per_second);
    if is_other {
        let place = &trace.input.place;
        return Err(bad_input!(
            "{place}: gem5's elastic data or instruction trace, not its packets"
        ));
    }
    if trace.ticks_per_second == 0 {
        return Err(trace.fault("a damaged header"));
    }
    Ok(Box::new(trace))
}

/// Goes by all commands of the head, since the first ones may fit several versions.
fn numbering_of(input: &Input) -> Numbering {
    let mut numbering = Numbering::new(input.reading.ask("trace.gem5_version").gem5_version);
    let mut rest = &input.head()[MAGIC.len()..];
    let messages = std::iter::from_fn(|| {
        let length = prost::decode_length_delimiter(&mut rest).ok()?;
        rest.split_off(..length)
    });
    let commands = messages.skip(1).map_while(|it| Packet::decode(it).ok()?.command);
    commands.collect::<BTreeSet<_>>().into_iter().for_each(|command| numbering.foresee(command));
    numbering
}

struct Packets {
    input: Input,
    buffer: Vec<u8>,
    at: usize,
    count: u64,
    ticks_per_second: u64,
    first_tick: Option<u64>,
    numbering: Numbering,
    without_data: u64,
}

impl Packets {
    fn next_message(&mut self) -> Result<Option<&[u8]>> {
        if self.buffer.len() - self.at < LONGEST_MESSAGE {
            let mut more = Vec::new();
            self.input.read_up_to(4 * LONGEST_MESSAGE, &mut more)?;
            if !more.is_empty() {
                self.buffer.drain(..std::mem::take(&mut self.at));
                self.buffer.append(&mut more);
            }
        }
        let mut rest = &self.buffer[self.at..];
        if rest.is_empty() {
            return Ok(None);
        }
        let length = prost::decode_length_delimiter(&mut rest).ok();
        let message =
            length.filter(|&it| it <= LONGEST_MESSAGE).and_then(|length| rest.get(..length));
        let message = message.ok_or_else(|| self.fault("cut short or damaged"))?;
        self.at = self.buffer.len() - rest.len() + message.len();
        Ok(Some(message))
    }

    fn fault(&self, cause: &str) -> Error {
        bad_input!("{}: {cause} after {} sound gem5 packets", self.input.place, self.count)
    }
}

impl Decoder for Packets {
    fn decode(&mut self, _thread: usize, records: &mut Vec<Record>) -> Result<()> {
        while records.len() < BATCH {
            let Some(packet) = self.next_message()?.map(Packet::decode) else { break };
            let Ok(Packet {
                tick: Some(tick),
                command: Some(command),
                address: Some(address),
                size,
            }) = packet
            else {
                return Err(self.fault("a damaged packet"));
            };
            let effect = self.numbering.effect(command).map_err(|cause| self.fault(&cause))?;
            let ticks = tick.saturating_sub(*self.first_tick.get_or_insert(tick));
            let time = u128::from(ticks) * 1_000_000_000_000 / u128::from(self.ticks_per_second);
            if size > LARGEST_ACCESS || time > LAST_PICOSECOND.into() {
                return Err(self.fault("a packet over 64 KiB, or over 20 hours late,"));
            }
            let kind = if effect == Effect::Write { Kind::Writeback } else { Kind::Load };
            if effect == Effect::NoData {
                self.without_data += 1;
            } else {
                push_request(records, kind, address, size, time as u64);
            }
            if effect == Effect::Swap {
                push_request(records, Kind::Writeback, address, size, time as u64);
            }
            self.count += 1;
        }
        if self.count == 0 {
            return Err(bad_input!("{}: no packets after gem5's header", self.input.place));
        }
        Ok(())
    }

    fn warnings(&self) -> Vec<Warning> {
        Vec::from_iter(not_simulated(self.without_data, "packets that carry no data"))
    }
}
