//! Counter-light's test for telling a rightly decrypted line from a wrongly decrypted one.

use cipherline_base::settings::{Json, Setting};
use cipherline_base::{Error, Result, Size, bad_input};
use cipherline_engine::{Catalog, LINE_BYTES, Line, entropy};
use serde_json::json;

use crate::outcome::share;
use crate::{Contents, MemoryError, SecureMemory, Target};

const LIMIT: &str = "counter_light.entropy_limit";
const SIZE: Size = Size(1 << 20);

/// Stores each of `lines` under the scheme and decrypts it twice: rightly, and as if it were
/// counterless. Reports how often the entropy limit tells the two apart.
pub fn entropy_test(catalog: &Catalog, target: &Target, lines: &[Contents]) -> Result<Json> {
    if lines.is_empty() {
        return Err(bad_input!("there are no lines to test"));
    }
    let blueprint = target.blueprint(catalog, SIZE)?;
    let limit =
        f64::parse(blueprint.settings.text(LIMIT).unwrap_or_default()).map_err(Error::Failed)?;
    let mut memory = SecureMemory::new(catalog, &target.clone().seeded(blueprint.seed), SIZE)?;
    let mut counterless =
        SecureMemory::new(catalog, &Target::new("xts").seeded(!blueprint.seed), SIZE)?;
    let (mut right_is_low, mut wrong_is_high, mut both) = (0, 0, 0);
    for (line, address) in lines.iter().zip((0..SIZE.0).step_by(LINE_BYTES).cycle()) {
        let mut decrypt_twice = || {
            memory.write(address, line)?;
            counterless.dram().write_line(address, &memory.dram().read_line(address)?)?;
            let at = Line(address / LINE_BYTES as u64);
            Ok::<_, MemoryError>([memory.read_line(at)?, counterless.read_line(at)?])
        };
        let plain = decrypt_twice().map_err(|error| Error::Failed(error.to_string()))?;
        let [right, wrong] = plain.map(|plain| entropy(&plain));
        right_is_low += u64::from(right < limit);
        wrong_is_high += u64::from(wrong >= limit);
        both += u64::from(right < limit && wrong >= limit);
    }
    let count = lines.len() as u64;
    Ok(json!({
        "lines": count,
        "zero_lines": lines.iter().filter(|line| **line == [0; _]).count(),
        "limit_bits": limit,
        "right_is_low": share(right_is_low, count),
        "wrong_is_high": share(wrong_is_high, count),
        "told_apart": share(both, count),
    }))
}
