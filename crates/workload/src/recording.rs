//! The user's choice of what to record, as options of the tracer.

use cipherline_base::settings::Setting;
use cipherline_base::{Count, Result, Size, bad_input};

/// Checks `choices`, pairs of an option's name and its text, and gives the tracer's arguments.
pub fn tracer_arguments(choices: &[(String, String)]) -> Result<Vec<String>> {
    let text = |name: &str| choices.iter().find(|choice| choice.0 == name).map(|it| it.1.as_str());
    let count = |name, least, most| within::<u64>(name, text(name), least, most);
    let (skip, length) = (count("skip", "0", "1000T")?, count("length", "1", "1000T")?);
    let (windows, every) = (count("windows", "1", "1M")?, count("every", "1", "1000T")?);
    match (windows, length, every) {
        (None | Some(1), _, None) => {}
        (_, Some(length), Some(every)) if every < length => {
            let (every, length) = (Count(every), Count(length));
            return Err(bad_input!(
                "--every {every} is less than --length {length}: windows would overlap"
            ));
        }
        (_, Some(_), Some(_)) => {}
        _ => return Err(bad_input!("several windows need both --length and --every")),
    }
    let filter = within::<Size>("l1-filter", text("l1-filter"), "1KiB", "16MiB")?;
    if let Some(size) = filter.filter(|size| !size.0.is_power_of_two()) {
        return Err(bad_input!("--l1-filter: {size} is not a power of two"));
    }
    if text("start-at").is_some_and(|symbol| symbol.trim().is_empty()) {
        return Err(bad_input!("--start-at: the function's name is missing"));
    }
    let numbers = [
        ("skip", skip),
        ("length", length),
        // Without a number, spaced windows go on to the program's end.
        ("windows", windows.or(every.map(|_| 0))),
        ("every", every),
        ("l1-filter", filter.map(|size| size.0)),
        ("lanes", count("threads", "1", "64")?),
    ];
    let numbers = numbers.iter().filter_map(|&(name, value)| Some(format!("--{name}={}", value?)));
    let symbol = text("start-at").map(|name| format!("--start-at={}", name.trim()));
    let parent_only = text("parent-only").map(|_| "--parent-only=yes".to_owned());
    Ok(numbers.chain(symbol).chain(parent_only).collect())
}

fn within<T: Setting>(
    name: &str,
    text: Option<&str>,
    least: &str,
    most: &str,
) -> Result<Option<T>> {
    let parse = |text: &str| {
        let value = T::parse(text.trim())?;
        value.require_within(text, least, most).map(|()| value)
    };
    text.map(parse).transpose().map_err(|cause| bad_input!("--{name}: {cause}"))
}
