//! What must hold for every scheme, on built-in programs.

use super::*;

const SMALL: &str = "l1.size=1KiB l2.size=4KiB llc.size=16KiB metadata_cache.size=4KiB \
                     dram.capacity=1GiB";
const SMALLEST: &str = "l1.size=64B l2.size=64B llc.size=64B tlb.entries=1 dram.capacity=1GiB \
    core.miss_registers=1 core.write_buffer=1 dram.read_queue=1 dram.write_queue=1 \
    engine.read_queue=1 engine.write_queue=1 engine.metadata_write_queue=1 engine.overflows=1 \
    engine.overflow_slots=1 cipher.aes_units=1 cipher.hash_units=1 metadata_cache.size=64B \
    parity_cache.size=64B";

fn schemes() -> impl Iterator<Item = &'static str> {
    Catalog::default().presets.into_iter().map(|preset| preset.0)
}

/// A hash tree's nodes take room from data, and do so when the engine gets to their request.
fn schemes_that_leave_the_cache_alone() -> impl Iterator<Item = &'static str> {
    schemes().filter(|name| !name.starts_with("chtree") && !name.ends_with("-llc"))
}

/// Parallel paths need two channels at least.
fn fewest_channels(scheme: &str) -> &'static str {
    if scheme.contains("pt") { "dram.channels=2" } else { "dram.channels=1" }
}

fn run(scheme: &str, workload: &str, settings: &[&str]) -> Json {
    crate::run(&Catalog::default(), &spec(scheme, settings), workload, &Progress::default())
        .unwrap_or_else(|error| panic!("{scheme} on {workload}: {error}"))
}

#[test]
fn the_smallest_queues_and_caches_complete_every_request() {
    for scheme in schemes() {
        for variation in [
            "core.window=1 llc.prefetchers=best-offset",
            "engine.release=speculative tree.updates=eager",
            if scheme.contains("pt") {
                "counters.start=scattered"
            } else {
                "counters.start=scattered dram.device=bus"
            },
        ] {
            let workload = "gups:size=1MiB,updates=200,threads=2+stream:size=64KiB";
            let result = run(
                scheme,
                workload,
                &[SMALLEST, "run.instructions=1K", fewest_channels(scheme), variation],
            );
            let traffic = result["traffic"].as_object().unwrap().values();
            let issued: u64 = traffic
                .map(|kind| kind["reads"].as_u64().unwrap() + kind["writes"].as_u64().unwrap())
                .sum();
            assert!(issued > 400);
            assert_eq!(result["dram"]["completed"], issued, "{scheme} with {variation}");
        }
    }
}

#[test]
fn two_runs_of_one_input_are_identical() {
    for scheme in schemes() {
        let run = || run(scheme, "bfs:scale=9,threads=3", &[SMALL, "run.copies=2 run.warmup=5K"]);
        assert_eq!(run(), run(), "{scheme}");
    }
}

#[test]
fn timed_and_lifetime_runs_move_the_same_lines_on_one_core() {
    // One load at a time reaches the engine in program order, as it does without a clock.
    let in_order = "core.window=1 core.write_buffer=1 l2.prefetchers=none";
    for scheme in schemes_that_leave_the_cache_alone() {
        let [timed, lifetime] = ["run.mode=timed", "run.mode=lifetime"].map(|mode| {
            run(
                scheme,
                "gups:size=1MiB,updates=3000",
                &[SMALL, in_order, fewest_channels(scheme), mode, "run.warmup=1K"],
            )
        });
        assert_ne!(timed["traffic"]["data"]["writes"], 0);
        for key in ["traffic", "caches", "instructions"] {
            assert_eq!(timed[key], lifetime[key], "{key} of {scheme}");
        }
    }
}

#[test]
fn data_traffic_does_not_depend_on_mode_or_scheme() {
    let data = |scheme, mode| {
        run(scheme, "pagerank:scale=10", &[SMALL, "tree_prefetch.filter=none", mode])["traffic"]
            ["data"]
            .take()
    };
    let expected = data("none", "run.mode=lifetime");
    for scheme in schemes_that_leave_the_cache_alone() {
        assert_eq!(data(scheme, "run.mode=timed"), expected, "{scheme}");
    }
}

#[test]
fn copies_have_memory_of_their_own_but_threads_share_it() {
    let reads = |workload, settings| {
        run("none", workload, &[PLAIN, "paging.placement=random", settings])["dram"]["reads"].take()
    };
    let lines = (64 << 10) / 64;
    assert_eq!(reads("gups:size=64KiB,updates=40K,threads=4", ""), lines);
    assert_eq!(reads("gups:size=64KiB,updates=40K", "run.copies=4"), 4 * lines);
}

#[test]
fn delaying_writes_gains_nothing_on_the_plain_bus() {
    for workload in ["gups:size=4MiB,updates=20K", "anneal:size=4MiB", "stream:size=2MiB"] {
        let time = |scheme| {
            let window = "run.warmup=100K run.instructions=100K";
            let spec = with_settings(Spec::new(scheme, "shi-2005"), &[window]);
            nanoseconds(
                &crate::run(&Catalog::default(), &spec, workload, &Progress::default()).unwrap(),
            )
        };
        let (unprotected, oracle) = (time("none"), time("ctr-oracle"));
        // A run may end with 64 writes of 20 ns still in the buffer.
        assert!(oracle >= unprotected - 64.0 * 20.0, "{workload}: {oracle} against {unprotected}");
    }
}
