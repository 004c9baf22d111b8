//! Random schemes on random machines. A run refuses a result that breaks an invariant.

use cipherline_base::{Error, Progress};
use cipherline_engine::Catalog;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::{seeded, spec};

const SMALL: &str = "l1.size=2KiB l2.size=8KiB llc.size=64KiB metadata_cache.size=4KiB \
                     counters.aged_region=16KiB run.instructions=25K";
const WORKLOADS: &[&str] = &[
    "gups:size=2MiB",
    "gups:size=1MiB,updates=40",
    "stream:size=3MiB",
    "chase:size=1MiB+stream:size=1MiB",
    "pagerank:scale=9,iterations=99,threads=2",
];
/// Beside every choice that a setting lists.
const EXTREMES: &[&str] = &[
    "core.width=1",
    "core.width=16",
    "core.window=1",
    "core.window=1024",
    "core.miss_registers=1",
    "core.write_buffer=1",
    "core.frequency=100GHz",
    "l1.size=0 l2.size=0 llc.size=0",
    "l2.size=0",
    "llc.flush_period=2K",
    "llc.line_size=128B",
    "dram.channels=1",
    "dram.refresh=false",
    "engine.write_queue=1",
    "cipher.aes_units=1",
    "cxl.link=engine-at-host cxl.down_gb_per_s=0.5",
    "cxl.link=engine-at-device cxl.up_gb_per_s=0.5",
    "log_hash.check_period=700",
    "run.copies=2",
    "run.warmup=9K",
    "run.instructions=1",
    "sampling.period=300",
    "sampling.period=11K",
    "sampling.period=12K sampling.lead_in=0",
    "sampling.period=12K sampling.lead_in=0.9",
];

fn changes() -> Vec<String> {
    let listed = crate::list(&Catalog::default(), "settings").unwrap();
    let choices = listed.as_array().unwrap().iter().flat_map(|setting| {
        let (name, values) = (setting["name"].as_str().unwrap(), setting["choices"].as_array());
        values.into_iter().flatten().map(move |value| format!("{name}={}", value.as_str().unwrap()))
    });
    choices.filter(|it| !it.starts_with("run.format") && !it.starts_with("scheme.")).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, ..seeded() })]

    #[test]
    fn no_settings_break_an_invariant(
        scheme in any::<Index>(),
        workload in select(WORKLOADS),
        chosen in prop::collection::vec(select(changes()), 0..4),
        extremes in prop::collection::vec(select(EXTREMES), 0..4),
    ) {
        let catalog = Catalog::default();
        let words = [SMALL].into_iter().chain(chosen.iter().map(String::as_str)).chain(extremes);
        let ours = spec(scheme.get(&catalog.presets).0, &words.collect::<Vec<_>>());
        match crate::run(&catalog, &ours, workload, &Progress::default()) {
            Err(Error::Failed(cause)) => prop_assert!(false, "{cause}"),
            outcome => prop_assume!(outcome.is_ok()),
        }
    }
}
