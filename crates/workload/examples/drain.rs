//! Runs one-threaded workloads with no simulator, and prints their counts and their cost.
//!
//! `cargo run --release -p cipherline-workload --example drain -- bfs trace.gz`

use std::time::Instant;

use cipherline_base::{Progress, Result, bad_input};
use cipherline_workload::{Plan, Record};

fn main() -> Result<()> {
    for argument in std::env::args().skip(1) {
        for plan in Plan::parse(&argument, None)? {
            if plan.threads() > 1 {
                return Err(bad_input!("{argument}: only one thread can be drained"));
            }
            let start = Instant::now();
            let mut workload = plan.open(1, &Progress::default())?;
            let set_up = start.elapsed();
            let (mut batch, mut records, mut instructions) = (Vec::new(), 0, 0);
            workload.fill(0, &mut batch)?;
            while !batch.is_empty() {
                records += batch.len();
                instructions += batch.iter().map(Record::instructions).sum::<u64>();
                workload.fill(0, &mut batch)?;
            }
            let each = (start.elapsed() - set_up).as_secs_f64() * 1e9 / records as f64;
            let footprint =
                plan.footprint().map(|size| format!("{} MiB, ", size.0.div_ceil(1 << 20)));
            println!(
                "{argument}: {}{instructions} instructions, {records} records",
                footprint.unwrap_or_default()
            );
            eprintln!("  set-up {set_up:.2?}, then {each:.1} ns a record");
        }
    }
    Ok(())
}
