//! The CXL link against its latency and its bandwidth.

use super::*;

const PLACES: [&str; 2] = ["cxl.link=engine-at-host", "cxl.link=engine-at-device"];

fn run(scheme: &str, settings: &[&str], workload: &str) -> Json {
    crate::run(&Catalog::default(), &spec(scheme, settings), workload, &Progress::default())
        .unwrap()
}

#[test]
fn an_unloaded_read_pays_both_latencies_and_its_bytes() {
    let link = "cxl.down_latency=20ns cxl.up_latency=30ns cxl.down_gb_per_s=8 cxl.up_gb_per_s=16";
    for place in PLACES {
        let result = play(&[PLAIN, NO_CACHES, FIXED, link, place], &[chain(0..100)]);
        let expected = 100.0 + (20.0 + 16.0 / 8.0) + (30.0 + 80.0 / 16.0);
        assert_near(result["miss_latency_ns"]["mean"].as_f64().unwrap(), expected, 1e-9);
        let path = |cause: &str| result["critical_path_ns"][cause].as_f64().unwrap();
        assert!(path("dram") >= 150.0 && path("cipher") == 0.0);
    }
}

#[test]
fn a_trace_fills_a_slow_link_and_metadata_crosses_only_to_an_engine_at_the_host() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("reads.trace");
    let reads = (0..5000u64).map(|line| format!("{:#x} READ 0\n", line * 4160));
    std::fs::write(&path, reads.collect::<String>()).unwrap();
    for place in PLACES {
        let result = run("sgx1", &[place, "cxl.up_gb_per_s=2"], path.to_str().unwrap());
        let lines =
            if place == PLACES[0] { result["dram"]["reads"].as_f64().unwrap() } else { 5000.0 };
        assert!(result["dram"]["reads"].as_u64().unwrap() > 15_000);
        assert_near(nanoseconds(&result) / (lines * 80.0 / 2.0), 1.0, 0.01);
        assert_near(result["cxl"]["up_utilisation"].as_f64().unwrap(), 1.0, 0.01);
    }
}

#[test]
fn every_scheme_finishes_over_a_link_with_the_smallest_queues() {
    let small = "l1.size=0 l2.size=0 llc.size=16KiB engine.read_queue=2 engine.write_queue=1 \
                 dram.read_queue=1 dram.write_queue=1 run.instructions=3K";
    for (scheme, _) in Catalog::default().presets {
        for place in PLACES {
            let dram = run(scheme, &[small, place], "gups:size=256KiB")["dram"].take();
            let count = |key: &str| dram[key].as_u64().unwrap();
            assert_eq!(count("reads") + count("writes"), count("completed"), "{scheme}");
        }
    }
}
