//! The project's chores. It has no dependencies, so that it builds at once.

mod dist;

use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

const USAGE: &str = "\
Usage: cargo xtask test [ARGS...]
       cargo xtask bench [ARGS...]
       cargo xtask dist [--binary FILE] [--completions-from FILE] [--out DIR]

`test` runs every test of the workspace. ARGS go to `cargo test`:
    cargo xtask test prune                  tests with `prune` in their name
    cargo xtask test --test e2e             only the end-to-end scenarios
    cargo xtask test --test e2e -- --list   their names

`bench` measures a release build on a local control plane. `cargo xtask bench --help` has its options.

`dist` makes the release archive and its checksum, by default in target/dist. It builds a release unless it is given a
binary. For one that cannot run here, --completions-from names another that can.";

fn main() -> ExitCode {
    let mut arguments = env::args_os().skip(1);
    match arguments.next().as_ref().and_then(|task| task.to_str()) {
        Some("test") => run(&["test", "--workspace", "--no-fail-fast"], arguments),
        Some("bench") => run(&["bench", "--package", "headway", "--bench", "fleet", "--"], arguments),
        Some("dist") => dist::run(arguments).map_or_else(
            |error| {
                eprintln!("error: {error}");
                ExitCode::FAILURE
            },
            |()| ExitCode::SUCCESS,
        ),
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

fn root() -> PathBuf {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask).to_owned()
}

fn cargo() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.current_dir(root());
    // These describe xtask itself. Build scripts that watch them would run again after every plain `cargo build`.
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            cargo.env_remove(name);
        }
    }
    cargo
}
