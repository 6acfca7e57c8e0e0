//! One Application in a repository with many files and a long history.

use std::fmt::Write;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use headway_sandbox::git::Repository;

use crate::figures::{Figures, median};
use crate::rollout::SINGLE_CHANGES;
use crate::stage::Stage;
use crate::usage::bytes_below;
use crate::{Options, workload};

const COMMITS: usize = 5000;

pub async fn measure(options: &Options, figures: &mut Figures) -> Result<()> {
    let (mut stage, names) = (Stage::new(options).await?, ["web".to_owned()]);
    write_history(&stage.repo, options.files).await?;
    let commit = stage.add_applications(&stage.repo, options.tool, &names).await?;
    let began = Instant::now();
    stage.start().await?;
    stage.until_settled(&names, &commit).await?;
    figures.add("Monorepo: first sync", "s", began.elapsed().as_secs_f64());
    let (data, before) = (stage.launch.data_dir(), stage.usage_at_rest().await?);
    let fetched = bytes_below(&data);
    figures.add("Monorepo: on disk after that", "KiB", (fetched >> 10) as f64);

    let mut times = Vec::new();
    for release in workload::names("fix", SINGLE_CHANGES) {
        let (commit, seconds) = stage.change_one(&stage.repo, options.tool, &names[0], &release).await?;
        times.push(seconds);
        stage.until_settled(&names, &commit).await?;
    }
    let (after, changes) = (stage.usage_at_rest().await?, SINGLE_CHANGES as f64);
    let cpu = after.cpu_seconds + after.children_cpu_seconds - before.cpu_seconds - before.children_cpu_seconds;
    figures.add("Monorepo: webhook to live", "s", median(&times).context("no change was made")?);
    figures.add("Monorepo: on disk per commit", "KiB", (bytes_below(&data) as f64 - fetched as f64) / 1024.0 / changes);
    figures.add("Monorepo: CPU per commit, with children", "ms", 1000.0 * cpu / changes);
    figures.add("Monorepo: memory at rest", "MiB", after.resident_mib);
    Ok(())
}

/// The first commit has all the files, and each later one changes one of them.
async fn write_history(repo: &Repository, files: usize) -> Result<()> {
    let mut stream = String::new();
    for commit in 0..COMMITS {
        writeln!(stream, "commit refs/heads/main\ncommitter Bench <bench@headway.invalid> {commit} +0000\ndata 0")?;
        let changed = commit * 7919 % files;
        for file in if commit == 0 { 0..files } else { changed..changed + 1 } {
            let (path, text) = (format!("src/{}/{}/{file}", file / 2500, file / 50), format!("{file} at {commit}"));
            writeln!(stream, "M 644 inline {path}\ndata {}\n{text}", text.len())?;
        }
    }
    let mut input = tempfile::tempfile()?;
    std::io::Write::write_all(&mut input, stream.as_bytes())?;
    std::io::Seek::rewind(&mut input)?;
    let mut import = Command::new("git");
    import.args(["--git-dir=.git", "fast-import", "--quiet"]).current_dir(repo.folder()).stdin(Stdio::from(input));
    ensure!(tokio::process::Command::from(import).status().await?.success(), "git fast-import failed");
    // Later commits keep these files, which need not be in the work tree.
    repo.git(&["sparse-checkout", "set", "apps"]).await?;
    repo.git(&["reset", "--quiet", "--hard"]).await?;
    Ok(())
}
