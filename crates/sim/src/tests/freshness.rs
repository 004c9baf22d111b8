//! The newer designs where they reach into the cores, the caches and DRAM.

use super::*;

fn run(scheme: &str, settings: &[&str], workload: &str) -> Json {
    crate::run(&Catalog::default(), &spec(scheme, settings), workload, &Progress::default())
        .unwrap()
}

#[test]
fn poisonivy_is_strict_on_a_chain_and_speculative_on_independent_misses() {
    let checks = "scheme.encryption=xts scheme.mac=ecc cipher.hash_latency=60ns core.window=4";
    let time = |release: &str, records: &[Record]| {
        let release = format!("engine.release={release}");
        nanoseconds(&play(&[PLAIN, NO_CACHES, FIXED, checks, &release], &[records.to_vec()]))
            / 400.0
    };
    let (chained, apart) =
        (chain(0..400), Vec::from_iter((0..400).map(|it| access(Kind::Load, it))));
    let (decrypted, checked) = (100.0 + 10.0, 100.0 + 60.0);
    for (release, on_chain, alone) in [
        ("strict", checked, checked),
        ("speculative", decrypted, decrypted),
        ("poisonivy", checked, decrypted),
    ] {
        assert_near(time(release, &chained), on_chain, 0.5);
        assert_near(time(release, &apart), alone / 4.0, 0.5);
    }
}

#[test]
fn poison_passes_through_a_hit() {
    let settings =
        "scheme.encryption=xts scheme.mac=ecc cipher.hash_latency=500ns engine.release=poisonivy";
    // Every other load hits in line 0, at an address from the miss before it.
    let lines = (1..=200).flat_map(|line| [line, 0]);
    assert_near(nanoseconds(&play(&[PLAIN, FIXED, settings], &[chain(lines)])) / 200.0, 600.0, 4.0);
}

#[test]
fn an_early_fetch_hides_a_counter_behind_the_caches() {
    let tree = "scheme.encryption=counter-mode scheme.counters=split scheme.mac=ecc tree.root_size=32KiB \
                dram.capacity=128MiB l1.latency=0 l2.latency=0 llc.latency=30ns cipher.aes_units=8";
    let each = |predictor| {
        let loads = chain((0..2000).map(|page| 64 * page));
        nanoseconds(&play(&[PLAIN, FIXED, tree, predictor], &[loads])) / 2000.0
    };
    let loads = chain((0..2000).map(|page| 64 * page));
    let early = play(&[PLAIN, FIXED, tree, "scheme.miss_predictor=by-instruction"], &[loads]);
    assert_eq!(
        early["scheme"]["stats"]["counter_hit_rate"], 0.0,
        "each page has a leaf of its own"
    );
    assert_near(each("scheme.miss_predictor=none"), 30.0 + 2.0 + 100.0 + 10.25, 0.5);
    assert_near(each("scheme.miss_predictor=by-instruction"), 30.0 + 100.0 + 1.0, 0.5);
}

#[test]
fn poison_holds_an_early_fetch_back_as_it_does_a_read() {
    let tree = "scheme.encryption=counter-mode scheme.counters=split scheme.mac=ecc tree.root_size=32KiB \
                dram.capacity=128MiB cipher.aes_units=8 scheme.miss_predictor=by-instruction \
                scheme.authenticator=sha3 cipher.hash_latency=500ns engine.release=poisonivy";
    let loads = chain((0..2000).map(|page| 64 * page));
    // Each counter comes with its data, after the metadata cache's 2 ns, and the hash needs both.
    assert_near(nanoseconds(&play(&[PLAIN, FIXED, tree], &[loads])) / 2000.0, 602.0, 0.5);
}

#[test]
fn nodes_in_the_last_level_are_fetched_once_if_they_fit_and_count_as_storage() {
    let tree = "scheme.encryption=counter-mode scheme.counters=split scheme.mac=ecc l1.size=0 l2.size=0 \
                metadata_cache.size=512B tree.root_size=32KiB dram.capacity=128MiB llc.ways=64";
    // Four lines of each of 256 pages, a pass at a time.
    let loads = chain((0..4).flat_map(|line| (0..256).map(move |page| 64 * page + line)));
    let [alone, lodged] = ["metadata_cache.in_llc=false", "metadata_cache.in_llc=true"]
        .map(|setting| play(&[PLAIN, tree, setting], std::slice::from_ref(&loads)));
    assert_eq!(alone["traffic"]["counter"]["reads"], 4 * 256);
    assert_eq!(lodged["traffic"]["counter"]["reads"], 256);
    assert_eq!(alone["scheme"]["storage"]["llc_bytes"], 0);
    // They come in during the first of the four passes.
    let mean = lodged["scheme"]["storage"]["llc_bytes"].as_f64().unwrap();
    assert_near(mean / 64.0, 256.0 * 7.0 / 8.0, 4.0);
}

#[test]
fn skimming_leaves_as_many_nodes_in_the_last_level_as_simulating_would() {
    let lodged = |length| {
        let small = "llc.size=256KiB l2.size=16KiB l1.size=4KiB metadata_cache.size=2KiB run.mode=lifetime \
                     run.warmup=auto counters.start=fresh";
        let result = run("morphable-llc", &[small, length], "bfs:scale=17,iterations=1");
        let reads = |kind: &str| result["traffic"][kind]["reads"].as_f64().unwrap();
        (
            reads("counter") / reads("data"),
            result["steady"]["covered_instructions"] == result["instructions"],
        )
    };
    let ((skimmed, _), (whole, is_whole)) =
        (lodged("run.instructions=auto"), lodged("run.instructions=all"));
    assert!(is_whole);
    assert_near(skimmed / whole, 1.0, 0.1);
}

#[test]
fn secddr_takes_two_more_beats_of_the_bus_for_each_write() {
    // Rows of different bank groups take turns, so that only the data bus limits them.
    let line_of = |count: u64| count / 1024 * 1024 + count % 8 * 128 + count / 8 % 128;
    let writes = Vec::from_iter((0..20_000).map(|count| access(Kind::Store, line_of(count))));
    let one_rank = "dram.channels=1 dram.ranks=1 dram.refresh=off dram.address_map=plain scheme.encryption=xts scheme.mac=ecc";
    for (device, beats) in [("dram.device=ddr4-3200", 8.0), ("dram.device=ddr5-4800", 16.0)] {
        let time = |bus| {
            nanoseconds(&play(
                &[PLAIN, NO_CACHES, one_rank, device, bus],
                std::slice::from_ref(&writes),
            ))
        };
        assert_near(
            time("scheme.bus=secddr") / time("scheme.bus=none"),
            (beats + 2.0) / beats,
            0.02,
        );
    }
}

#[test]
fn parts_that_need_caches_say_so_where_there_are_none() {
    for scheme in ["cosmos", "morphable-llc"] {
        let result = run(scheme, &[NO_CACHES, "run.instructions=1K"], "gups:size=1MiB");
        assert!(
            result["warnings"].as_array().unwrap().iter().any(|it| it["code"] == "no-host-cache")
        );
    }
}

#[test]
fn serial_fetches_add_a_latency_for_each_missing_level() {
    // Leaves and two levels above them are stored, and the root is on the chip.
    let tree =
        "scheme.encryption=counter-mode scheme.counters=split scheme.mac=ecc dram.capacity=1GiB";
    let time = |more| nanoseconds(&play(&[PLAIN, FIXED, tree, more], &[chain([0])]));
    assert_near(time("tree.serial_fetches=true") - time(""), 2.0 * 100.0, 1.0);
}

#[test]
fn a_hashed_index_spreads_nodes_that_would_share_a_set() {
    // The cache has 256 sets of 8, and these 64 leaves lie 256 apart.
    let tree =
        "scheme.encryption=counter-mode scheme.counters=split scheme.mac=ecc dram.capacity=1GiB";
    let leaves = |more| {
        let loads = chain((0..640).map(|step| step % 64 * 256 * 64));
        let result = play(&[PLAIN, FIXED, super::NO_CACHES, tree, more], &[loads]);
        result["scheme"]["stats"]["fetches_by_level"][0].as_u64().unwrap()
    };
    assert_eq!([leaves(""), leaves("metadata_cache.hashed=true")], [640, 64]);
}

#[test]
fn a_bus_with_banks_charges_for_opening_and_for_closing_a_row() {
    let added = |lines: [u64; 4]| {
        let time = |more| nanoseconds(&play(&[PLAIN, FIXED, more], &[chain(lines)]));
        time("dram.bus_banks=4") - time("")
    };
    assert_near(added([0, 1, 2, 3]), 20.0, 0.1);
    assert_near(added([0, 64, 128, 192]), 4.0 * 20.0, 0.1);
    assert_near(added([0, 256, 1, 257]), 20.0 + 3.0 * 40.0, 0.1);
}
