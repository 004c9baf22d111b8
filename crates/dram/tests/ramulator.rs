//! Bandwidth and latency against measurements of Ramulator 2.1.

mod patterns;

use std::io::Write;
use std::path::Path;

use cipherline_dram::{DramSettings, Refresh};

/// In percent. The largest differences are 0.70% in bandwidth and 0.76% in latency.
const TOLERANCE: f64 = 1.0;
/// For the bandwidth of a pattern that one timing bounds, where the two agree to 0.01%.
const TOLERANCE_OF_ONE_TIMING: f64 = 0.05;

#[test]
fn the_ten_patterns_agree_with_ramulator() {
    let Some(data) = std::env::var_os("CIPHERLINE_REFERENCE_DATA") else {
        // A running test cannot mark itself as skipped, and the harness hides `eprintln!`.
        let notice = "SKIPPED the comparison with Ramulator: CIPHERLINE_REFERENCE_DATA is not set";
        writeln!(std::io::stderr(), "{notice}").unwrap();
        return;
    };
    let table =
        std::fs::read_to_string(Path::new(&data).join("timing/dram_reference.csv")).unwrap();
    let mut failures = Vec::new();
    for (config, refresh) in
        [("r2_matched", Refresh::Staggered), ("r2_refresh_together", Refresh::Together)]
    {
        println!("\n{refresh:?} refresh");
        println!("| pattern | GB/s | Ramulator | difference | latency | Ramulator | difference |");
        for name in patterns::NAMES {
            let key = format!("{name},ramulator2,{config},");
            let row = table.lines().find_map(|line| line.strip_prefix(&key)).unwrap();
            let row: Vec<f64> = row.split(',').map(|field| field.parse().unwrap()).collect();
            let [requests, reads, _, their_bandwidth, their_latency, their_hit_rate, _] = row[..]
            else {
                panic!("{key} has other columns than expected");
            };

            let settings = DramSettings { refresh, ..patterns::reference_settings() };
            let (end, stats) =
                patterns::replay(&settings, &patterns::generate(name, requests as u64));
            assert_eq!((stats.completed, stats.reads), (requests as u64, reads as u64));
            let bandwidth = requests * 64.0 / end.as_ns();
            let latency = stats.read_latency_clocks.unwrap();
            let bandwidth_error = 100.0 * (bandwidth / their_bandwidth - 1.0);
            let latency_error = 100.0 * (latency / their_latency - 1.0);
            println!(
                "| `{name}` | {bandwidth:.2} | {their_bandwidth:.2} | {bandwidth_error:+.2}% \
                 | {latency:.1} | {their_latency:.1} | {latency_error:+.2}% |"
            );

            let is_bound_by_one_timing = name == "bank_conflict" || name.starts_with("hit_");
            let allowed = if is_bound_by_one_timing { TOLERANCE_OF_ONE_TIMING } else { TOLERANCE };
            if bandwidth_error.abs() > allowed
                || latency_error.abs() > TOLERANCE
                || (stats.row_hit_rate.unwrap() - their_hit_rate).abs() > 0.005
            {
                failures.push((name, config));
            }
        }
    }
    assert_eq!(failures, []);
}
