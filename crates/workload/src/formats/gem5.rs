//! gem5's packet traces: `gem5`, then protobuf messages after their lengths; and their text form.

use cipherline_base::{Error, Result, Warning, bad_input};
use prost::Message;

use super::accesses::{A_SIZE, LARGEST_ACCESS, LAST_PICOSECOND, push_request};
use crate::trace::{Codec, Decoder, Fault, Fields, Fit, Format, Input, LineFormat};
use crate::{BATCH, Description, Kind, Pacing, Record};

pub const PACKETS: Format = Format {
    name: "gem5-packet",
    about: "gem5's protobuf packet trace",
    pacing: Pacing::Time,
    filtered: true,
    physical: true,
    codec: Codec { fit, open },
};

pub const TEXT: Format = Format {
    name: "gem5-text",
    about: "the text from which gem5 encodes one: r|w,address,size,picoseconds",
    codec: Text::CODEC,
    ..PACKETS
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
    let mut trace = Packets {
        input,
        buffer: Vec::new(),
        at: 0,
        count: 0,
        ticks_per_second: 0,
        first_tick: None,
        has_cache_commands: false,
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

struct Packets {
    input: Input,
    buffer: Vec<u8>,
    at: usize,
    count: u64,
    ticks_per_second: u64,
    first_tick: Option<u64>,
    has_cache_commands: bool,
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
        let message = length.and_then(|length| rest.get(..length));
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
            let kind = match command {
                1 | 22 | 25 => Kind::Load,
                4 | 7 | 8 => Kind::Writeback,
                _ => return Err(self.fault(&format!("the unknown command {command}"))),
            };
            self.has_cache_commands |= command > 4;
            let ticks = tick.saturating_sub(*self.first_tick.get_or_insert(tick));
            let time = u128::from(ticks) * 1_000_000_000_000 / u128::from(self.ticks_per_second);
            if size > LARGEST_ACCESS || time > LAST_PICOSECOND.into() {
                return Err(self.fault("a packet over 64 KiB, or over 20 hours late,"));
            }
            push_request(records, kind, address, size, time as u64);
            self.count += 1;
        }
        if self.count == 0 {
            return Err(bad_input!("{}: no packets after gem5's header", self.input.place));
        }
        Ok(())
    }

    fn warnings(&self) -> Vec<Warning> {
        Vec::from_iter(self.has_cache_commands.then(|| {
            Warning {
                code: "gem5-commands",
                message:
                    "commands 7 and 8 were read as write-backs, and 22 and 25 as reads, but their \
                      numbers differ between versions of gem5"
                        .to_owned(),
            }
        }))
    }
}

#[derive(Default)]
struct Text {
    first_tick: Option<u64>,
}

impl LineFormat for Text {
    fn parse(
        &mut self,
        fields: &mut Fields,
        records: &mut Vec<Record>,
    ) -> std::result::Result<(), Fault> {
        let kind = fields.word(&[("r", Kind::Load), ("w", Kind::Writeback)], "r or w")?;
        fields.mark(",", "a comma")?;
        let address = fields.number(false, "a decimal address")?;
        fields.mark(",", "a comma")?;
        let size = fields.decimal_up_to(LARGEST_ACCESS, A_SIZE)?;
        fields.mark(",", "a comma")?;
        let tick = fields.decimal_up_to(LAST_PICOSECOND, "a tick up to 2^56")?;
        let time = tick.saturating_sub(*self.first_tick.get_or_insert(tick));
        push_request(records, kind, address, size, time);
        Ok(())
    }
}
