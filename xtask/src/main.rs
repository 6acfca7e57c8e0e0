//! The project's chores. It has no dependencies, so that it builds at once.

use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};

const USAGE: &str = "\
Usage: cargo xtask test [ARGS...]
       cargo xtask bench [ARGS...]

`test` runs every test of the workspace. ARGS go to `cargo test`:
    cargo xtask test prune                  tests with `prune` in their name
    cargo xtask test --test e2e             only the end-to-end scenarios
    cargo xtask test --test e2e -- --list   their names

`bench` measures a release build on a local control plane. `cargo xtask bench --help` has its options.";

fn main() -> ExitCode {
    let mut arguments = env::args_os().skip(1);
    match arguments.next().as_ref().and_then(|task| task.to_str()) {
        Some("test") => run(&["test", "--workspace", "--no-fail-fast"], arguments),
        Some("bench") => run(&["bench", "--package", "headway", "--bench", "fleet", "--"], arguments),
        Some("help" | "--help" | "-h") => {
            println!("{USAGE}");
            ExitCode::SUCCESS
        }
        _ => {
            eprintln!("{USAGE}");
            ExitCode::from(2)
        }
    }
}

fn run(command: &[&str], arguments: impl Iterator<Item = OsString>) -> ExitCode {
    let error = cargo().args(command).args(arguments).exec();
    eprintln!("cannot run cargo: {error}; install Rust and put cargo on PATH");
    ExitCode::FAILURE
}

fn cargo() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
    // These describe xtask itself. Build scripts that watch them would run again after every plain `cargo build`.
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            cargo.env_remove(name);
        }
    }
    cargo
}
