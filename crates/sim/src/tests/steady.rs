//! The default run against brute force, and what it promises about its course.

use super::*;

const SMALL: &str = "l1.size=4KiB l2.size=0 llc.size=32KiB metadata_cache.size=2KiB";
const LINES: u64 = 4096;

fn run(scheme: &str, workload: &str, settings: &str) -> Json {
    let spec = with_settings(Spec::new(scheme, "default"), &[SMALL, settings]);
    crate::run(&Catalog::default(), &spec, workload, &Progress::default()).unwrap()
}

fn per_data_byte(result: &Json, kind: &str) -> f64 {
    let bytes = |kind: &str| result["traffic"][kind]["bytes"].as_f64().unwrap();
    bytes(kind) / bytes("data")
}

fn warns_of(result: &Json, code: &str) -> bool {
    result["warnings"].as_array().unwrap().iter().any(|warning| warning["code"] == code)
}

/// A Lackey trace that goes `sweeps` times through the lines, and stores to those that `is_written`.
fn sweeping(sweeps: u64, is_written: fn(u64) -> bool) -> tempfile::NamedTempFile {
    let access = |at: u64| {
        let kind = if is_written(at % LINES) { 'M' } else { 'L' };
        "I  400000,4\n".repeat(4) + &format!(" {kind} {:x},8\n", (1 << 28) + at % LINES * 64)
    };
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, (0..sweeps * LINES).map(access).collect::<String>()).unwrap();
    file
}

#[test]
fn a_few_sweeps_overflow_as_often_as_endless_ones_and_only_where_they_write() {
    // A leaf rewrites its 63 other lines every 63 sweeps. From fresh, 32 sweeps have no overflow.
    let patterns: [fn(u64) -> bool; 3] = [|_| true, |line| line < LINES / 2, |_| false];
    for (is_written, share) in patterns.into_iter().zip([1.0, 0.5, 0.0]) {
        let trace = sweeping(32, is_written);
        let result = run("sc64", trace.path().to_str().unwrap(), "run.mode=lifetime");
        let sweeps = result["instructions"].as_f64().unwrap() / (4 * LINES) as f64;
        let expected = share * (LINES / 64) as f64 * sweeps / 63.0;
        let overflows = result["scheme"]["stats"]["overflows_by_level"][0].as_f64().unwrap();
        assert_near(overflows, expected, 0.1 * expected);
        assert_eq!(result["steady"]["reached"], true);
    }
}

#[test]
fn lived_counters_give_the_traffic_of_hundreds_of_writes_a_line_from_fresh() {
    let gups = "gups:size=256KiB,updates=1G";
    for scheme in ["sc64", "morphable", "rmcc"] {
        let lived = run(scheme, gups, "run.mode=lifetime run.instructions=4M");
        let forced = run(scheme, gups, "run.mode=lifetime run.warmup=12M run.instructions=12M");
        assert_eq!(
            [&lived, &forced].map(|it| it["steady"]["counters"].clone()),
            ["lived", "fresh"]
        );
        for kind in ["counter", "overflow"] {
            let expected = per_data_byte(&forced, kind);
            assert_near(per_data_byte(&lived, kind), expected, 0.1 * expected);
        }
    }
}

#[test]
fn lived_counters_overflow_in_a_short_window_as_in_the_long_run() {
    // The window has ten writes to each leaf, of which many have only one page in use.
    let gups = "gups:size=8MiB,updates=1G";
    for pages in ["paging.placement=random", "paging.placement=linux", "paging.page_size=2MiB"] {
        let leaf_overflows = |settings| {
            let result = run("morphable", gups, &format!("run.mode=lifetime {pages} {settings}"));
            let overflows = result["scheme"]["stats"]["overflows_by_level"][0].as_f64().unwrap();
            overflows / result["traffic"]["data"]["writes"].as_f64().unwrap()
        };
        let expected = leaf_overflows("run.warmup=10M run.instructions=10M");
        let short = leaf_overflows("counters.start=lived run.warmup=10K run.instructions=200K");
        assert_near(short, expected, 0.4 * expected);
    }
}

#[test]
fn lived_pages_are_guessed_from_their_context_as_after_many_sweeps() {
    let stencil = "stencil:size=512KiB";
    let hits = |settings| {
        let result = run("predict-context", stencil, settings);
        result["scheme"]["stats"]["prediction_rate"].as_f64().unwrap()
    };
    // Less than a sweep, in which no page has time to adapt.
    let lived = hits("run.mode=lifetime counters.start=lived run.warmup=50K run.instructions=400K");
    let forced = hits("run.mode=lifetime run.repeat=true run.warmup=15M run.instructions=15M");
    // Brute force stays in perfect step, and lived pages do not quite.
    assert_near(lived, forced, 0.1);
}

#[test]
fn every_scheme_is_measured_on_the_same_instructions_and_whole_passes() {
    let bfs = "bfs:scale=12";
    let pass = run("none", bfs, COLD)["instructions"].as_u64().unwrap();
    let results = ["none", "sc64"].map(|it| run(it, bfs, "run.mode=lifetime"));
    for result in &results {
        assert_eq!(result["traffic"]["data"], results[0]["traffic"]["data"]);
        assert_eq!(result["epochs"]["instructions"], results[0]["epochs"]["instructions"]);
        let passes = result["steady"]["covered_instructions"].as_f64().unwrap() / pass as f64;
        assert_near(passes, passes.round().max(1.0), 0.01);
    }
}

#[test]
fn a_short_trace_is_measured_whole_and_says_so_unless_it_is_looped() {
    let trace = sweeping(1, |_| true);
    let once = run("xts", trace.path().to_str().unwrap(), "");
    assert_eq!(once["instructions"], 4 * LINES);
    assert_eq!(once["steady"]["reached"], false);
    assert!(once["steady"]["reason"].as_str().unwrap().contains("too short"));
    let looped = run("xts", trace.path().to_str().unwrap(), "run.repeat=true run.instructions=99K");
    assert_eq!(
        (&looped["instructions"], &looped["steady"]["reached"]),
        (&99_000.into(), &true.into())
    );
    assert!(looped["steady"]["passes"].as_f64().unwrap() > 99_000.0 / (4 * LINES) as f64);
}

#[test]
fn only_a_window_that_fills_a_cold_cache_is_called_a_transient() {
    let window = |warmup| {
        let settings = format!("llc.size=1MiB run.warmup={warmup} run.instructions=100K");
        run("xts", "gups:size=8MiB", &settings)
    };
    assert!(warns_of(&window("0"), "not-steady"));
    assert!(!warns_of(&window("1M"), "not-steady"));
}

#[test]
fn counter_lights_switch_sees_the_same_load_untimed_as_timed() {
    // At one instruction a cycle, these chained loads would seem to saturate the channel.
    let counterless = |settings| {
        let window =
            "dram.channels=1 core.dependences=chained run.warmup=200K run.instructions=400K";
        let result = run("counter-light", "gups:size=8MiB", &format!("{window} {settings}"));
        result["scheme"]["stats"]["counterless_write_share"].as_f64().unwrap()
    };
    assert_near(counterless("run.mode=lifetime"), counterless("run.mode=timed"), 0.02);
    assert!(counterless("run.mode=lifetime run.nominal_ipc=1") > counterless("") + 0.3);
}

#[test]
fn an_idle_gap_is_passed_at_once_and_counted_whole() {
    // A turn for each thousand of these instructions would take days.
    const GAP: u64 = 1 << 40;
    let trace = tempfile::NamedTempFile::new().unwrap();
    let lines: String = (1..=100).map(|line| format!("{GAP} {}\n", line * 4096)).collect();
    std::fs::write(&trace, lines).unwrap();
    let half = format!("run.warmup={}", 50 * (GAP + 1));
    for scheme in ["none", "sc64", "counter-light"] {
        for (settings, records) in
            [("run.mode=timed", 100), ("run.mode=lifetime", 100), (&half, 50)]
        {
            let settings = format!("run.format=ramulator-cpu {settings}");
            let result = run(scheme, trace.path().to_str().unwrap(), &settings);
            assert_eq!(result["traffic"]["data"]["reads"], records, "{scheme} {settings}");
            assert_eq!(result["instructions"], records * (GAP + 1), "{scheme} {settings}");
        }
    }
}
