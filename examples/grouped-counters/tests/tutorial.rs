//! The tutorial's program, run as its reader would run it.

#[test]
fn the_new_format_conforms_resists_replay_and_is_compared() {
    let run = std::process::Command::new(env!("CARGO_BIN_EXE_grouped-counters")).output().unwrap();
    assert!(run.status.success(), "{run:?}");
    let output = String::from_utf8(run.stdout).unwrap();
    let row = |name| output.lines().find(|line| line.starts_with(name)).unwrap();
    assert!(row("replay").ends_with("holds"));
    assert!(!row("grouped").ends_with(" 0"), "aged minors of five bits must overflow");
}
