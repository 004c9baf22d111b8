//! Takes the format in `grouped.rs` through the conformance suite, the attack campaign and a
//! comparison with the baselines. `docs/parts.md` has the other kinds of part.

mod grouped;

use std::error::Error;

use cipherline::{Catalog, Progress, Spec, Target, conformance};

const SCHEME: &str = "
    extends = 'sc64'
    scheme.counters = 'grouped'
";

fn main() -> Result<(), Box<dyn Error>> {
    let mut catalog = Catalog::default();
    catalog.counter_formats.push(grouped::PART);
    catalog.presets.push(("grouped", SCHEME));
    check(&catalog)?;
    attack(&catalog)?;
    compare(&catalog)
}

fn check(catalog: &Catalog) -> Result<(), Box<dyn Error>> {
    // A small cache and short minors make evictions and overflows common.
    for start in ["fresh", "scattered"] {
        let changes = [
            ("metadata_cache.size", "512B"),
            ("grouped.minor_bits", "2"),
            ("counters.start", start),
        ];
        conformance::check(&catalog.blueprint("grouped", &changes, 1 << 13, 1)?, 3000)?;
    }
    println!("The conformance suite passes.\n");
    Ok(())
}

fn attack(catalog: &Catalog) -> Result<(), Box<dyn Error>> {
    let campaign =
        cipherline::attack(catalog, &Target::new("grouped"), Some(20), &Progress::default())?;
    for attack in campaign["attacks"].as_array().into_iter().flatten() {
        let text = |key: &str| attack[key].as_str().unwrap_or_default();
        println!("{:<20}{}", text("attack"), text("verdict"));
    }
    if campaign["promises_hold"] == true { Ok(()) } else { Err("a promise is broken".into()) }
}

fn compare(catalog: &Catalog) -> Result<(), Box<dyn Error>> {
    println!("\n{:<12}{:>10}{:>18}", "scheme", "slowdown", "lines rewritten");
    let mut baseline = None;
    for scheme in ["none", "sc64", "morphable", "grouped"] {
        let spec = Spec::new(scheme, "default")
            .with("llc.size", "1MiB")
            .with("counters.start", "aged")
            .with("run.warmup", 0)
            .with("run.instructions", "500K");
        let result = cipherline::run(catalog, &spec, "gups:size=64MiB", &Progress::default())?;
        let time = result["simulated_ns"].as_f64().ok_or("the run was not timed")?;
        let slowdown = 100.0 * (time / *baseline.get_or_insert(time) - 1.0);
        let rewritten = result["traffic"]["overflow"]["writes"].to_string();
        println!("{scheme:<12}{slowdown:>9.1}%{rewritten:>18}");
    }
    Ok(())
}
