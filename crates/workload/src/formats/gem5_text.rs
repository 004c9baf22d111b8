//! The text that gem5 encodes a packet trace from, or decodes one to:
//! `[id,]r|w|u,address,size,[flags,]tick[,pc]`.

use cipherline_base::Warning;

use super::accesses::{A_SIZE, LARGEST_ACCESS, LAST_PICOSECOND, not_simulated, push_request};
use crate::trace::{Fault, Fields, Format, Likelihood, LineFormat, Reading};
use crate::{Description, Kind, Record};

pub const WITH_FLAGS: Format = Format {
    name: "gem5-text",
    about: "a gem5 packet trace as text: [id,]r|w,address,size,[flags,]picoseconds[,pc]",
    codec: Text::<true>::CODEC,
    ..super::gem5::FORMAT
};

pub const WITHOUT_FLAGS: Format = Format {
    name: "gem5-text-pc",
    about: "the same where two numbers after the size are picoseconds and a PC",
    codec: Text::<false>::CODEC,
    ..WITH_FLAGS
};

const COMMANDS: &[(&str, Option<Kind>)] =
    &[("r", Some(Kind::Load)), ("w", Some(Kind::Writeback)), ("u", None)];
const UNKNOWN: &str = "stands for any command but ReadReq and WriteReq, a cache's reads and \
    write-backs too; give the protobuf trace, or leave these out with --set trace.skip_unknown=true";

#[derive(Default)]
struct Text<const HAS_FLAGS: bool> {
    first_tick: Option<u64>,
    refuses_unknown: bool,
    unknown: u64,
    /// The ticks of the first lines that have two numbers after the size.
    doubtful: Vec<u64>,
}

impl<const HAS_FLAGS: bool> Text<HAS_FLAGS> {
    /// Reads up to the address, in any spelling.
    #[inline(always)]
    fn command(&self, fields: &mut Fields) -> Result<Option<Kind>, Fault> {
        if fields.at_digit() {
            fields.decimal("a packet's id")?;
            fields.mark(",", "a comma")?;
        }
        let kind = fields.word(COMMANDS, "r, w or u")?;
        if kind.is_none() && self.refuses_unknown {
            return Err(fields.fault(UNKNOWN).unsettled());
        }
        fields.mark(",", "a comma").map(|()| kind)
    }
}

impl<const HAS_FLAGS: bool> LineFormat for Text<HAS_FLAGS> {
    #[inline(always)]
    fn parse(&mut self, fields: &mut Fields, records: &mut Vec<Record>) -> Result<(), Fault> {
        let kind = if fields.skip("r,") {
            Some(Kind::Load)
        } else if fields.skip("w,") {
            Some(Kind::Writeback)
        } else {
            self.command(fields)?
        };
        let address = fields.number(false, "a decimal address")?;
        fields.mark(",", "a comma")?;
        let size = fields.decimal_up_to(LARGEST_ACCESS, A_SIZE)?;
        fields.mark(",", "a comma")?;
        let mut tick = fields.decimal("a tick")?;
        if fields.skip(",") {
            let second = fields.decimal("a tick or a PC")?;
            tick = if HAS_FLAGS { second } else { tick };
            if HAS_FLAGS && fields.skip(",") {
                fields.decimal("a PC")?;
            } else if self.doubtful.len() < 1024 {
                self.doubtful.push(tick);
            }
        }
        if tick > LAST_PICOSECOND {
            return Err(fields.fault("a tick up to 2^56"));
        }
        let time = tick.saturating_sub(*self.first_tick.get_or_insert(tick));
        match kind {
            Some(kind) => push_request(records, kind, address, size, time),
            None => self.unknown += 1,
        }
        Ok(())
    }

    /// Ticks never fall and mostly rise, while flags mostly stay and PCs go both ways.
    fn likelihood(&self) -> Likelihood {
        let steps = self.doubtful.len().saturating_sub(1);
        let rises = self.doubtful.windows(2).filter(|pair| pair[0] < pair[1]).count();
        match (HAS_FLAGS, self.doubtful.is_sorted()) {
            (true, true) if rises > 0 || steps == 0 => Likelihood::Likely,
            (true, _) => Likelihood::Possible,
            (false, true) if 2 * rises > steps => Likelihood::Likely,
            (false, true) if rises > 0 => Likelihood::Possible,
            (false, _) => Likelihood::Unlikely,
        }
    }

    fn after_trial(self, reading: &Reading, _: &mut Description) -> Self {
        Self { refuses_unknown: !reading.ask("trace.skip_unknown").skip_unknown, ..Self::default() }
    }

    fn warnings(&self) -> Vec<Warning> {
        Vec::from_iter(not_simulated(self.unknown, "packets of unknown commands"))
    }
}
