//! The `settings` of a stored result, which must go on meaning the run that they were.

/// A table with all of these is a result's, and not one that somebody wrote.
const IN_EVERY_RESULT: [&str; 8] = [
    "run.mode",
    "run.warmup",
    "run.instructions",
    "run.copies",
    "run.format",
    "run.seed",
    "run.nominal_ipc",
    "run.miss_curve",
];

/// Settings that a result may lack, each with the value that stands for how things were before it.
const ADDED: &[(&str, &str)] = &[("run.repeat", "false"), ("tree.place_cache", "0B")];

/// Completes the settings of an earlier release's result. Other changes come back as they are.
pub fn completed(changes: &[(String, String)]) -> Vec<(String, String)> {
    let has = |key: &str| changes.iter().any(|change| change.0 == key);
    let is_stored = IN_EVERY_RESULT.into_iter().all(has);
    let missing = ADDED.iter().filter(|(key, _)| is_stored && !has(key));
    let missing = missing.map(|&(key, was)| (key.to_owned(), was.to_owned()));
    let mut completed: Vec<_> = missing.chain(changes.to_vec()).collect();
    // Before a workload could repeat, an automatic length was all of it.
    let is_to_the_end =
        |(key, value): &(String, String)| key == "run.instructions" && value == "auto";
    if is_stored && !has("run.repeat") && changes.iter().any(is_to_the_end) {
        completed.push(("run.instructions".to_owned(), "all".to_owned()));
    }
    completed
}
