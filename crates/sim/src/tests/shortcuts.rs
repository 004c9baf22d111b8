//! Checkpoints, sampling and the miss curve against the long way, and critical paths against formulas.

use std::path::Path;

use super::*;

/// Small enough that every cache and table on the chip overflows during the warm-up.
const SMALL: &str = "l1.size=2KiB l2.size=8KiB llc.size=64KiB tlb.entries=12 llc.flush_period=9K \
                     metadata_cache.size=4KiB compression.cache_size=512B memo.epoch=2000 \
                     memo.insert_after=50 counters.aged_region=16KiB tree_prefetch.epoch=2us \
                     counter_light.epoch=2us counter_light.threshold=10% dram.capacity=1GiB \
                     llc.prefetchers=best-offset run.nominal_ipc=1 run.warmup=13333 run.instructions=6K";
const MIX: &str = "gups:size=1MiB+pagerank:scale=9,iterations=99,threads=2+stream:size=3MiB";

/// The result without what may differ between runs, and what became of the checkpoint.
fn run(spec: &Spec, workload: &str, checkpoint: Option<&Path>) -> (Json, Json) {
    let (catalog, progress) = (Catalog::default(), Progress::default());
    let mut result =
        crate::run_sharing(&catalog, spec, workload, (checkpoint, None), &progress).unwrap();
    let host = result["host"].take();
    (result, host["checkpoint"].clone())
}

fn explained(spec: &Spec, workload: &str, picks: &[&str]) -> Result<Json> {
    crate::explain(&Catalog::default(), spec, workload, picks, &Progress::default())
}

fn numbers(list: &Json) -> impl Iterator<Item = f64> {
    list.as_array().unwrap().iter().map(|number| number.as_f64().unwrap())
}

fn parts(path: &Json) -> [f64; 4] {
    ["dram", "metadata", "cipher", "queueing"].map(|cause| path[cause].as_f64().unwrap())
}

#[test]
fn a_run_resumed_from_one_with_other_timing_equals_the_uninterrupted_run() {
    let catalog = Catalog::default();
    let retimed = "cipher.key_bits=256 cipher.aes_latency=3ns cipher.aes_units=1 cipher.hash_units=1 \
        compression.latency=9ns core.miss_registers=2 core.processor_watts=1 core.width=1 core.window=9 \
        core.write_buffer=2 core.dependences=chained dram.controller_latency=70ns dram.read_queue=4 dram.refresh=off \
        dram.row_policy=timeout dram.row_hit_cap=1 dram.write_queue=5 engine.release=speculative \
        engine.overflows=1 l1.latency=9ns l2.latency=9ns llc.latency=9ns memo.latency=9ns \
        metadata_cache.latency=9ns morphable.decode_latency=9ns protection.tlb_miss_penalty=9ns \
        run.instructions=10 sampling.period=5 tlb.latency=9ns tlb.walkers=1 tlb.first_entries=4 \
        fabric.latency=1ns core.mispredict_penalty=1";
    let variants = "protection.addresses=virtual otp.guesses=2 otp.timer_bits=9 tree.updates=eager \
                    log_hash.check_period=5000 run.miss_curve=1KiB sequence.root_history=1";
    // The variants add state to what a scheme has without them.
    for ((scheme, _), variant) in
        catalog.presets.iter().map(|it| (it, variants)).chain([(&catalog.presets[0], "")])
    {
        let folder = tempfile::tempdir().unwrap();
        let (path, spec) = (folder.path().join("warm"), spec(scheme, &[SMALL, variant]));
        assert_eq!(run(&with_settings(spec.clone(), &[retimed]), MIX, Some(&path)).1, "saved");
        let resumed = run(&spec, MIX, Some(&path));
        assert_eq!(resumed, (run(&spec, MIX, None).0, "resumed".into()), "{scheme} {variant}");
    }
    let shaping = |changes| {
        crate::plan(&catalog, &spec("sgx1", changes), &[MIX]).unwrap()["warmup_settings"].take()
    };
    assert_ne!(shaping(&[SMALL]), shaping(&[SMALL, "dram.device=ddr4-3200"]));
}

#[test]
fn a_damaged_or_foreign_checkpoint_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let (path, ours) = (folder.path().join("warm"), spec("sc64", &[SMALL]));
    let expected = run(&ours, MIX, Some(&path));
    let whole = std::fs::read(&path).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for damaged in [&[][..], &whole[..whole.len() - 1], &flipped] {
        std::fs::write(&path, damaged).unwrap();
        assert_eq!(run(&ours, MIX, Some(&path)), expected);
    }
    assert_eq!(run(&ours.with("run.seed", 2), MIX, Some(&path)).1, "saved");
}

#[test]
fn sampling_keeps_the_traffic_and_its_interval_covers_the_full_run() {
    let common = "llc.size=1MiB run.instructions=1500K";
    for workload in ["gups:size=64MiB", "pagerank:scale=16,threads=3,iterations=9"] {
        let full = run(&spec("sgx1", &[common]), workload, None).0;
        let sampled = run(&spec("sgx1", &[common, "sampling.period=100K"]), workload, None).0;
        assert_eq!(sampled["instructions"], full["instructions"]);
        let reads = |result: &Json| result["dram"]["reads"].as_f64().unwrap();
        assert_near(reads(&sampled) / reads(&full), 1.0, 0.01);
        let sampling = &sampled["sampling"];
        assert_near(sampling["timed_share"].as_f64().unwrap(), 0.1, 0.01);
        assert_near(numbers(&sampling["period_ns"]).sum(), nanoseconds(&sampled), 1.0);
        let allowed = sampling["simulated_ns_ci95"].as_f64().unwrap() + 0.01 * nanoseconds(&full);
        assert_near(nanoseconds(&sampled), nanoseconds(&full), allowed);
    }
}

#[test]
fn every_scheme_can_be_sampled() {
    let sampled = "run.instructions=24K sampling.period=12K";
    for (scheme, _) in Catalog::default().presets {
        let result = run(&spec(scheme, &[SMALL, sampled]), "gups:size=1MiB,threads=2", None).0;
        assert_eq!(result["instructions"], 2 * 24_000, "{scheme}");
        assert_eq!(result["sampling"]["windows"], 2, "{scheme}");
    }
}

#[test]
fn epochs_add_up_to_the_run() {
    for mode in ["run.mode=timed", "run.mode=lifetime", "sampling.period=20K"] {
        let result =
            run(&spec("sgx1", &["run.instructions=777K", mode]), "gups:size=64MiB", None).0;
        let sum = |column: &str| numbers(&result["epochs"][column]).sum::<f64>();
        assert!((8..=32).contains(&numbers(&result["epochs"]["instructions"]).count()));
        assert_eq!(sum("instructions"), 777e3);
        let accesses = ["reads", "writes"].map(|key| result["dram"][key].as_f64().unwrap());
        assert_eq!(sum("data_accesses") + sum("metadata_accesses"), accesses[0] + accesses[1]);
        if !result["simulated_ns"].is_null() {
            assert_near(sum("simulated_ns"), nanoseconds(&result), 1e-3);
        }
    }
}

#[test]
fn the_miss_curve_equals_a_run_at_each_size() {
    for scheme in ["sgx1", "rmcc", "itesp"] {
        let base = spec(scheme, &[SMALL, "run.mode=lifetime"]);
        let curve = run(&base.clone().with("run.miss_curve", "16KiB+2KiB"), MIX, None).0;
        let alone = ["2KiB", "16KiB"].map(|size| {
            let result = run(&base.clone().with("metadata_cache.size", size), MIX, None).0;
            let reads = |kind: &str| result["traffic"][kind]["reads"].as_f64().unwrap();
            reads("counter") + reads("tree") + reads("mac")
        });
        assert!(alone[0] > alone[1]);
        assert!(numbers(&curve["metadata_miss_curve"]["metadata_reads"]).eq(alone), "{scheme}");
    }
}

#[test]
fn critical_paths_follow_the_formulas_of_an_idle_machine() {
    let first_miss = |scheme| {
        let spec =
            spec(scheme, &[PLAIN, NO_CACHES, FIXED, "run.instructions=50 cipher.aes_units=1"]);
        parts(
            &explained(&spec, "chase:size=1MiB", &["1"]).unwrap()["misses"][0]["critical_path_ns"],
        )
    };
    // One unit takes the four blocks of the line a nanosecond apart.
    for (actual, expected) in first_miss("xts").into_iter().zip([100.0, 0.0, 10.0, 3.0]) {
        assert_near(actual, expected, 0.05);
    }
    // The counter comes after the line, since its cache takes 2 ns to miss, and the pad needs it.
    let [dram, metadata, cipher, _] = first_miss("sc64");
    assert!(cipher >= 10.25);
    assert_near(dram, 100.0, 0.05);
    assert_near(metadata, 2.0, 0.2);
}

#[test]
fn probes_change_nothing_and_their_parts_add_up_for_every_scheme() {
    for (scheme, _) in Catalog::default().presets {
        let spec = spec(scheme, &[SMALL]);
        let latency = run(&spec, MIX, None).0["miss_latency_ns"].take();
        let document = explained(&spec, MIX, &["typical", "slowest", "77"]).unwrap();
        let latency_of = |at: usize| document["misses"][at]["latency_ns"].as_f64().unwrap();
        assert_near(latency_of(0) / latency["p50"].as_f64().unwrap(), 1.0, 1e-3);
        assert!(latency_of(1) * 1.001 >= latency["p99"].as_f64().unwrap());
        for (at, miss) in document["misses"].as_array().unwrap().iter().enumerate() {
            // Critical steps leave no gap between the issue and the release.
            let mut steps = Vec::from_iter(miss["steps"].as_array().unwrap());
            steps.retain(|step| step["is_critical"] == true);
            let covered = steps.iter().fold(0.0, |covered, step| {
                assert!(step["start_ns"].as_f64().unwrap() <= covered + 1e-6, "{scheme}: {miss}");
                step["end_ns"].as_f64().unwrap()
            });
            assert_near(covered, latency_of(at), 1e-6);
            assert_near(parts(&miss["critical_path_ns"]).iter().sum(), latency_of(at), 1e-6);
        }
    }
    let refusal = explained(&spec("xts", &[SMALL]), MIX, &["1G"]).unwrap_err().to_string();
    assert!(refusal.starts_with("there is no miss \"1G\""), "{refusal}");
}
