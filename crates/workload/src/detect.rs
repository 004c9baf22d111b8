//! Chooses a format from the start of a trace, or says why it cannot.

use cipherline_base::{Error, Result, bad_input};

use crate::formats::{FORMATS, dramsys, foreign};
use crate::trace::{Fit, Flaw, Format, Input, Likelihood, require_text};

type Trial = (&'static Format, Fit);

pub fn choose_format(
    input: &Input,
    file_name: &str,
    forced: Option<&'static Format>,
) -> Result<&'static Format> {
    let place = &input.place;
    let forced = forced.map(|format| (format, (format.codec.fit)(input)));
    if let Some((format, Fit { sound: 1.., first_flaw: None, .. })) = forced {
        return Ok(format);
    }
    let trials: Vec<Trial> =
        FORMATS.iter().map(|format| (format, (format.codec.fit)(input))).collect();
    let rank = |(_, fit): &Trial| (fit.sound, fit.likelihood);
    let top @ (most, likelihood) = trials.iter().map(rank).max().unwrap_or_default();
    let best: Vec<_> = trials.iter().filter(|trial| rank(trial) == top).collect();
    let names = best.iter().map(|(format, _)| format.name).collect::<Vec<_>>().join(" or ");
    let is_doubtful = most == 0 || best.iter().any(|(_, fit)| fit.is_loose);
    let is_tolerated = matches!(forced, Some((_, Fit { sound: 1.., .. })));
    if is_doubtful
        && !is_tolerated
        && let Some(what) = foreign::describe(input)
    {
        return Err(bad_input!("{place}: {what}"));
    }
    if let Some((format, fit)) = forced {
        let name = format.name;
        return match fit.first_flaw {
            Some(_) if most == 0 => {
                require_text(input).map(|()| format).map_err(|error| error.at(place))
            }
            Some(Flaw { line, cause, .. }) if fit.sound < most => {
                Err(bad_input!("{place}:{line}: {cause}; it looks like {names}, not {name}"))
            }
            None if fit.sound == 0 && most > 0 => {
                Err(bad_input!("{place}: it looks like {names}, not {name}"))
            }
            _ => Ok(format),
        };
    }
    if most == 0 {
        require_text(input).map_err(|error| error.at(place))?;
        return Err(no_format(input, &trials));
    }
    match best[..] {
        [(_, Fit { is_loose: true, .. })] => Err(bad_input!(
            "{place}: every line starts like {names}, but has further columns that {names} does \
             not explain; if they mean nothing, say --format {names}"
        )),
        [&(format, _)] if likelihood > Likelihood::Unlikely => {
            Ok(dramsys::by_file_name(format, file_name))
        }
        _ => Err(bad_input!("{place}: this could be {names}; say which it is with --format")),
    }
}

/// Names the first line that nothing reads, and the formats that got furthest in it.
fn no_format(input: &Input, trials: &[Trial]) -> Error {
    let place = &input.place;
    let is_certain = trials.iter().any(|(_, fit)| fit.likelihood == Likelihood::Certain);
    let candidates =
        trials.iter().filter(|(_, fit)| !is_certain || fit.likelihood == Likelihood::Certain);
    let mut flaws: Vec<_> = candidates
        .filter_map(|(format, fit)| Some((format.name, fit.first_flaw.as_ref()?)))
        .collect();
    let Some(&(_, furthest)) = flaws.iter().max_by_key(|(_, flaw)| flaw.offset) else {
        return bad_input!("{place}: no records, only comments, titles or blank lines");
    };
    flaws.retain(|(_, flaw)| flaw.offset == furthest.offset);
    flaws.dedup_by_key(|(_, flaw)| flaw.cause.clone());
    let causes: String =
        flaws.iter().take(4).map(|(name, flaw)| format!("\n  as {name}: {}", flaw.cause)).collect();
    let line = furthest.line;
    let is_header = |first: &[u8]| {
        first.iter().any(|byte| b",;".contains(byte)) && !first.iter().any(u8::is_ascii_digit)
    };
    if !is_certain && input.first_lines().next().is_some_and(is_header) {
        let wanted = "its header must name one address and one operation column";
        return bad_input!("{place}:{line}: not in any format; for a CSV, {wanted}{causes}");
    }
    bad_input!("{place}:{line}: not in any format of `cipherline list formats`{causes}")
}
