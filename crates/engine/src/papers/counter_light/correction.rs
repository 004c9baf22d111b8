//! Chip correction by trial and error. A bad chip spoils the decoded metadata too, so the trials
//! run twice: as if the line were counterless, and under the counter that the tree vouches for.

use super::scheme::{CounterLight, Opened};
use crate::blocks::macs::{PARITY_WORD, chipkill};
use crate::{AddressSpace, Bytes, Counter, Cx, Fault, Line, Value, Work, entropy};

/// In place of its parity, a candidate says whether the trials gave exactly one result.
const FOUND: u64 = 1;

impl CounterLight {
    /// `counter` is `None` where the line cannot be in counter mode.
    #[cold]
    pub(super) fn correct(
        &mut self,
        cx: &mut Cx,
        line: Line,
        space: AddressSpace,
        stored: Value,
        counter: Option<Counter>,
    ) -> Result<Opened, Fault> {
        let (format, cipher) = (&self.format, self.format.counterless(space));
        let counterless = cx.compute(Work::Hashes(1), [stored], |[stored]| {
            candidate(stored, format.flag, |trial| cipher.accepts(line, trial))
        });
        let tweak = cipher.tweak_after(cx, Value::NOTHING, line);
        let counterless = [counterless, cipher.decrypt(cx, counterless, tweak)];

        let mut counted = [Value::NOTHING; 2];
        if let Some(mut counter) = counter.filter(|counter| counter.nonce.counter < format.flag) {
            counter.nonce = format.nonce(counter.nonce, space);
            let pad = self.tree.pads.pad(cx, &counter);
            let repaired = cx.compute(
                Work::DotProduct,
                [stored, pad, counter.checked.into()],
                |[stored, pad, _]| {
                    candidate(stored, counter.nonce.counter, |trial| {
                        format.tagger.accepts(trial, pad)
                    })
                },
            );
            counted = [repaired, cx.xor(repaired, pad)];
        }

        let limit = self.settings.entropy_tie_break.then_some(self.settings.entropy_limit);
        let mut wins = |[found, plain]: [Value; 2], [rival, rival_plain]: [Value; 2]| {
            cx.verify(
                line,
                Work::Wires,
                [found, plain, rival, rival_plain],
                |[found, plain, rival, rival_plain]| {
                    let wins_tie = |limit| {
                        entropy(plain.line()) < limit && entropy(rival_plain.line()) >= limit
                    };
                    found.word(PARITY_WORD) == FOUND
                        && (rival.word(PARITY_WORD) != FOUND || limit.is_some_and(wins_tie))
                },
            )
        };
        let opened = match wins(counted, counterless) {
            Ok(checked) => Opened { plain: counted[1], checked, is_counterless: false },
            Err(_) => Opened {
                plain: counterless[1],
                checked: wins(counterless, counted)?,
                is_counterless: true,
            },
        };
        cx.count_repair();
        Ok(opened)
    }
}

fn candidate(stored: &Bytes, metadata: u64, accepts: impl Fn(&Bytes) -> bool) -> Bytes {
    let matches = chipkill::trials(stored, stored.word(PARITY_WORD) ^ metadata).filter(accepts);
    chipkill::unique(matches).map_or(Bytes::ZERO, |repaired| repaired.with_word(PARITY_WORD, FOUND))
}
