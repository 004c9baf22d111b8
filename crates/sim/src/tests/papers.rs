//! Each paper's system: unloaded latencies against its formulas, and its main effects.

use super::*;

/// A chase that misses every cache and stamp buffer, one load at a time.
const CHASE: &str = "chase:size=64MiB";
const UNLOADED: &str = "run.instructions=3000 l1.prefetchers=none l2.prefetchers=none dram.refresh=off counters.start=fresh";

fn run(system: &str, scheme: &str, workload: &str, settings: &[&str]) -> Json {
    let spec = with_settings(with_settings(Spec::new(scheme, system), &[COLD]), settings);
    crate::run(&Catalog::default(), &spec, workload, &Progress::default())
        .unwrap_or_else(|error| panic!("{scheme}: {error}"))
}

fn number(result: &Json, pointer: &str) -> f64 {
    result.pointer(pointer).and_then(Json::as_f64).unwrap_or_else(|| panic!("no {pointer}"))
}

fn chase_latency(system: &str, scheme: &str, settings: &str) -> f64 {
    number(&run(system, scheme, CHASE, &[UNLOADED, settings]), "/miss_latency_ns/mean")
}

#[test]
fn on_suhs_bus_the_last_word_takes_115_160_and_135_cycles() {
    let latency = |scheme| chase_latency("suh-2003", scheme, "stamps.buffer_entries=0");
    assert_eq!(["none", "cbc", "otp"].map(latency), [115.0, 160.0, 135.0]);
}

#[test]
fn on_shis_bus_a_pad_waits_for_its_number_unless_that_was_guessed() {
    let latency =
        |scheme, more| chase_latency("shi-2005", scheme, &format!("dram.bus_banks=0 {more}"));
    // The number takes the first beat at 80 ns and the line the next four; a pad is two blocks.
    assert_eq!(latency("none", ""), 95.0);
    assert_eq!(latency("ctr", ""), 80.0 + 96.0 + 1.0);
    assert_eq!(latency("ctr-oracle", ""), 96.0 + 1.0);
    assert_eq!(latency("predict", ""), 100.0);
    assert_eq!(latency("predict", "cipher.aes_latency=200ns"), 200.0 + 1.0);
    // Of 201 guesses, those that are still waiting are dropped when the number arrives.
    assert_eq!(latency("predict", "sequence.depth=200"), 100.0);
}

#[test]
fn on_counter_lights_system_xts_adds_ten_nanoseconds_and_counter_light_three_quarters() {
    // A bus of DDR4-3200's width and rate has no clock edges or row conflicts to blur the figure.
    let steady = "dram.device=bus dram.bus_clock=3.2GHz dram.bus_latency=30ns";
    for (settings, tolerance) in [(steady, 0.005), ("dram.row_policy=open", 0.01)] {
        let added = |scheme| {
            chase_latency("counter-light-2024", scheme, settings)
                - chase_latency("counter-light-2024", "none", settings)
        };
        assert_near(added("xts"), 10.0, tolerance);
        // DRAM commands wait for a clock edge, so three quarters may become a whole clock less.
        assert_near(
            added("counter-light"),
            0.75,
            if settings == steady { tolerance } else { 0.625 },
        );
    }
}

#[test]
fn show_derives_a_third_for_the_hash_tree_and_a_sixteenth_for_the_log_hash() {
    let overhead = |scheme, line| {
        let shown = crate::show(
            &Catalog::default(),
            &Spec::new(scheme, "suh-2003").with("llc.line_size", line),
        )
        .unwrap();
        number(&shown, "/scheme/storage/dram_overhead")
    };
    assert_near(overhead("chtree", "64B"), 1.0 / 3.0, 1e-6);
    assert_near(overhead("chtree", "128B"), 1.0 / 7.0, 1e-6);
    assert_eq!(overhead("lhash", "64B"), 0.0625);
}

/// Random updates to a table that just fits the cache.
const TIGHT: &str = "gups:size=256KiB,updates=60K";
const SMALL_CACHE: &str = "llc.size=256KiB l1.size=4KiB paging.placement=in-order";

#[test]
fn tree_nodes_push_data_out_of_the_cache_but_stamps_do_not() {
    for mode in ["run.mode=timed", "run.mode=lifetime"] {
        let misses = |scheme| {
            number(&run("suh-2003", scheme, TIGHT, &[SMALL_CACHE, mode]), "/caches/llc/misses")
        };
        assert_eq!(misses("lhash"), misses("none"));
        assert!(misses("chtree") > 2.0 * misses("none"));
    }
}

#[test]
fn every_line_that_the_log_hash_reads_gets_a_stamp_when_it_leaves() {
    let result = run(
        "suh-2003",
        "lhash",
        "chase:size=1MiB",
        &[SMALL_CACHE, "run.instructions=40K stamps.buffer_entries=0 log_hash.check_at_end=true"],
    );
    let (reads, cached) = (number(&result, "/traffic/data/reads"), 4096.0);
    assert_eq!(number(&result, "/scheme/stats/clean_evictions"), reads - cached);
    // The final check reads all that is not cached, which takes the bus 45 ns a line and more.
    let unread = number(&result, "/scheme/stats/protected_pages") * 64.0 - cached;
    assert_eq!(number(&result, "/scheme/stats/lines_checked"), unread);
    assert_near(number(&result, "/final_check_ns") / unread, 40.0 + 5.0 + 5.0, 1.0);
}

#[test]
fn the_log_hash_overtakes_the_tree_as_checks_grow_rare() {
    let time = |scheme, period: &str| {
        let period = format!("log_hash.check_period={period}");
        nanoseconds(&run("suh-2003", scheme, "gups:size=1MiB,updates=20K", &[SMALL_CACHE, &period]))
    };
    let (tree, logs) =
        (time("chtree", "0"), ["1K", "4K", "16K", "0"].map(|period| time("lhash", period)));
    assert!(
        logs.is_sorted_by(|a, b| a > b) && logs[0] > tree && tree > logs[3],
        "{tree} against {logs:?}"
    );
}

#[test]
fn a_periodic_flush_writes_back_lines_that_would_have_stayed() {
    for mode in ["run.mode=timed", "run.mode=lifetime"] {
        let writes = |period| {
            number(
                &run("shi-2005", "none", "gups:size=4KiB,updates=20K", &[period, mode]),
                "/traffic/data/writes",
            )
        };
        assert_eq!(writes("llc.flush_period=0"), 0.0);
        assert!(writes("llc.flush_period=5K") >= 4.0 * 128.0);
    }
}

#[test]
fn schemes_with_64_byte_metadata_refuse_other_lines() {
    let refusal = crate::show(&Catalog::default(), &Spec::new("sgx1", "shi-2005")).unwrap_err();
    assert!(refusal.to_string().contains("needs 64 B lines"));
}

#[test]
fn compressibility_comes_from_the_programs_own_contents() {
    let share = |workload| {
        number(
            &run("pcpt-2021", "cpt", workload, &["llc.size=1MiB run.mode=lifetime"]),
            "/scheme/stats/compressed_write_share",
        )
    };
    // Pointers into one small array share a base; the random numbers of gups share nothing.
    assert!(share("gups:size=2MiB,updates=1M") < 0.2);
    let chased = run("pcpt-2021", "cpt", "chase:size=2MiB", &["run.instructions=20K"]);
    assert_eq!(number(&chased, "/scheme/stats/compressed_read_share"), 1.0);
}

#[test]
fn a_trace_without_contents_needs_a_stated_share_and_says_that_it_was_assumed() {
    let folder = tempfile::tempdir().unwrap();
    let trace = folder.path().join("reads.trace").to_string_lossy().into_owned();
    std::fs::write(
        &trace,
        (0..4000).map(|line| format!("0x{:x} READ 0\n", line * 64)).collect::<String>(),
    )
    .unwrap();
    let refusal =
        crate::run(&Catalog::default(), &Spec::new("cpt", "default"), &trace, &Progress::default())
            .unwrap_err();
    assert!(refusal.to_string().contains("compression.assumed_share"));
    let result = run("default", "cpt", &trace, &["compression.assumed_share=30%"]);
    assert_near(number(&result, "/scheme/stats/compressed_read_share"), 0.3, 0.01);
    assert!(result["warnings"].to_string().contains("assumed-compressibility"));
}

#[test]
fn inaccurate_prefetches_shrink_to_their_nodes_and_accurate_ones_stay() {
    let prefetch = |scheme, workload| {
        run("pcpt-2021", scheme, workload, &["llc.size=1MiB llc.prefetchers=next-line tree_prefetch.epoch=5us run.instructions=100K"])["prefetch"].take()
    };
    let [blind, aware] = ["cpt", "pcpt"].map(|scheme| prefetch(scheme, "gups:size=64MiB"));
    assert!(number(&blind, "/accuracy") < 0.05 && number(&aware, "/accuracy") < 0.05);
    assert!(number(&aware, "/useless_lines") < number(&blind, "/useless_lines") / 10.0);
    assert!(number(&aware, "/nodes_only") > 0.0 && number(&blind, "/nodes_only") == 0.0);
    let streamed = prefetch("pcpt", "stream:size=16MiB");
    assert!(number(&streamed, "/accuracy") > 0.99 && number(&streamed, "/nodes_only") == 0.0);
}

#[test]
fn the_energy_delay_product_adds_the_processor_to_the_memory() {
    let result = run("pcpt-2021", "pt", "gups:size=1MiB,updates=2K", &["core.processor_watts=50"]);
    let (joules, seconds) = (number(&result, "/dram/energy_nj") / 1e9, nanoseconds(&result) / 1e9);
    assert_near(
        number(&result, "/energy_delay_nj_s") / 1e9 / ((joules + 50.0 * seconds) * seconds),
        1.0,
        1e-9,
    );
}

#[test]
fn the_trees_of_many_machines_do_not_crowd_into_one_bank() {
    let settings = "llc.size=1MiB llc.prefetchers=none run.copies=32 run.instructions=3000";
    let time = |scheme| nanoseconds(&run("pcpt-2021", scheme, "gups:size=1MiB", &[settings]));
    // Both fetch about the same nodes. In one bank, they would take several times as long.
    assert!(time("itesp") < 1.5 * time("synergy"));
    // So would their tables of compression bits.
    assert!(time("itesp-pcpt") < time("pcpt"));
}
