//! `headway worker`, which Headway starts to run users' scripts.

use std::process::ExitCode;

use anyhow::Context;

pub fn run() -> anyhow::Result<ExitCode> {
    headway_script::serve().context("no request came; Headway starts this command itself")?;
    Ok(ExitCode::SUCCESS)
}
