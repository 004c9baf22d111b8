//! RMCC's combiner is linear in the address half. Both attacks use only stored bytes, on lines
//! that have all been written equally often and so have the same counter.

use cipherline_engine::{Bytes, LINE_BYTES, Line};
use rand::RngExt;

use crate::Contents;
use crate::basis::Basis;
use crate::outcome::Outcome;
use crate::rig::{Rig, Step, xor};

/// Lines this far apart leave Morphable's leaves sparse, so that none overflows.
const STRIDE: u64 = 8;
/// A little over 128 words of pad.
const KNOWN_LINES: u64 = 40;
/// The most bits of a word's pad that may be left to guessing.
const OPEN_BITS: usize = 16;

/// Four masks have more bits than the address half that they all come from.
const VERSIONS: usize = 4;
/// A little over the 4 × 512 bits of ciphertext and 128 of address half that the tags depend on.
const WATCHED_LINES: u64 = 2300;
const DATA_WORDS: usize = LINE_BYTES / 8;
/// Where the tags start in a row, after all versions of the ciphertext.
const TAGS: usize = VERSIONS * DATA_WORDS;

/// Learns the map from pads at one counter to pads at the next, and decrypts another line's text.
pub(crate) fn recover_plaintext(rig: &mut Rig) -> Step<Outcome> {
    let mut basis = Basis::new(4);
    for line in (0..KNOWN_LINES).map(|index| Line(index * STRIDE)) {
        let (old, known) = (pad_of_zeros(rig, line)?, rig.noise());
        rig.write(line, known)?;
        let new = xor(rig.stored(line).line(), &known);
        for (old, new) in blocks(&old).zip(blocks(&new)) {
            basis.insert([old, new].concat());
        }
    }
    let victim = Line(KNOWN_LINES * STRIDE);
    let old = pad_of_zeros(rig, victim)?;
    let secret: Contents = std::array::from_fn(|_| rig.random.random_range(b'a'..=b'z'));
    rig.write(victim, secret)?;
    let stored = *rig.stored(victim).line();

    // Where the first map is singular, the pad is one of a few. Only one of them gives text.
    let open: Vec<_> = basis.rows_beyond(2).collect();
    if open.len() > OPEN_BITS {
        return Ok(Outcome::Harmless);
    }
    let mut recovered = Vec::new();
    for (old, stored) in blocks(&old).zip(blocks(&stored)) {
        let mut row = [old, stored].concat();
        basis.reduce(&mut row);
        let candidate = |choice: usize| {
            let chosen = open.iter().enumerate().filter(|(bit, _)| choice >> bit & 1 == 1);
            let words =
                chosen.fold([row[2], row[3]], |sum, (_, row)| [sum[0] ^ row[2], sum[1] ^ row[3]]);
            words.map(u64::to_le_bytes).concat()
        };
        let text = (0..1 << open.len())
            .map(candidate)
            .find(|text| text.iter().all(u8::is_ascii_lowercase));
        recovered.extend(text.unwrap_or_default());
    }
    Ok(if recovered == secret { Outcome::Leaked } else { Outcome::Harmless })
}

/// Changes a line and its tag together, at an address and a counter that were never watched.
pub(crate) fn forge_mac(rig: &mut Rig) -> Step<Outcome> {
    let basis = rig.notes.take().map_or_else(|| watch_tags(rig), Ok)?;
    // What changes in the last tag if only the last ciphertext does?
    let (mut change, mut row) = (Bytes::new(&rig.noise()), vec![0; TAGS + VERSIONS]);
    (0..DATA_WORDS).for_each(|word| row[TAGS - DATA_WORDS + word] = change.word(word));
    basis.reduce(&mut row);
    rig.notes = Some(basis);
    change = change.with_word(Bytes::SIDEBAND_WORD, row[TAGS + VERSIONS - 1]);
    let parity = (0..=DATA_WORDS).fold(0, |parity, word| parity ^ change.word(word));
    change = change.with_word(Bytes::SIDEBAND_WORD + 1, parity);

    let victim = Line((WATCHED_LINES + 100) * STRIDE + rig.random.random_range(0..4096));
    let (secret, writes) = (rig.noise(), VERSIONS + rig.random.random_range(1..8));
    (0..writes).try_for_each(|_| rig.write(victim, secret))?;
    rig.flush()?;
    let forged = rig.stored(victim).xor_all(&change);
    rig.memory().write(victim, forged);
    Ok(rig.observe(|rig| rig.read(victim)))
}

/// Relations among ciphertexts and tags. Masks drop out of them, which leaves the linear hash.
fn watch_tags(rig: &mut Rig) -> Step<Basis> {
    let mut basis = Basis::new(TAGS + VERSIONS);
    for line in (0..WATCHED_LINES).map(|index| Line(index * STRIDE)) {
        let mut row = vec![0; TAGS + VERSIONS];
        for version in 0..VERSIONS {
            let unknown = rig.noise();
            rig.write(line, unknown)?;
            let stored = rig.stored(line);
            (0..DATA_WORDS).for_each(|word| row[version * DATA_WORDS + word] = stored.word(word));
            row[TAGS + version] = stored.word(Bytes::SIDEBAND_WORD);
        }
        basis.insert(row);
    }
    Ok(basis)
}

/// A line that was never written holds zeros, so its ciphertext is its pad.
fn pad_of_zeros(rig: &mut Rig, line: Line) -> Step<Contents> {
    rig.read(line)?;
    Ok(*rig.stored(line).line())
}

fn blocks(line: &Contents) -> impl Iterator<Item = [u64; 2]> {
    let line = Bytes::new(line);
    (0..DATA_WORDS).step_by(2).map(move |word| [line.word(word), line.word(word + 1)])
}
