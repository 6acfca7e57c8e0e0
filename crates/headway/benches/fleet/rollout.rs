//! A fleet's life: its first sync, a change to all, changes to one, rest, and a restart.

use std::collections::HashSet;
use std::os::unix::fs::DirEntryExt;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use headway_sandbox::AuditMark;

use crate::figures::{Figures, median};
use crate::stage::{self, Stage};
use crate::{Options, api, floor, workload};

pub const FIRST_SYNC: &str = "First sync";
pub const CHANGE_ALL: &str = "A commit that changes all";
pub const CHANGE_ONE: &str = "Webhook to one changed object live";
pub const SINGLE_CHANGES: usize = 5;
const REST: Duration = Duration::from_secs(20);

pub async fn measure(options: &Options, figures: &mut Figures) -> Result<()> {
    floor::measure(options, figures).await?;
    let (mut stage, tool, names) = (Stage::new(options).await?, options.tool, workload::names("app", options.apps));
    let (count, last) = (names.len() as f64, &names[names.len() - 1]);

    let commit = stage.add_applications(&stage.repo, tool, &names).await?;
    let (mark, began) = (stage.user.mark(), Instant::now());
    stage.start().await?;
    stage.until_settled(&names, &commit).await?;
    figures.add(FIRST_SYNC, "s", began.elapsed().as_secs_f64());
    let usage = stage.usage_at_rest().await?;
    figures.add("First sync: requests per Application", "", stage.requests_since(mark)?.len() as f64 / count);
    figures.add("First sync: Headway's CPU per Application", "ms", 1000.0 * usage.cpu_seconds / count);
    figures.add("First sync: its children's CPU per Application", "ms", 1000.0 * usage.children_cpu_seconds / count);

    let commit = stage::release(&stage.repo, tool, &names, "second").await?;
    let began = Instant::now();
    stage.send_webhook(&stage.repo).await?;
    stage.until_settled(&names, &commit).await?;
    figures.add(CHANGE_ALL, "s", began.elapsed().as_secs_f64());
    ensure!(stage.count_live("second").await? == names.len(), "all have settled, but not all are deployed");

    let mut times = Vec::new();
    for release in workload::names("fix", SINGLE_CHANGES) {
        let (commit, seconds) = stage.change_one(&stage.repo, tool, last, &release).await?;
        times.push(seconds);
        stage.until_settled(&names, &commit).await?;
    }
    figures.add(CHANGE_ONE, "s", median(&times).context("no change was made")?);

    let (before, mark) = (stage.usage_at_rest().await?, stage.user.mark());
    tokio::time::sleep(REST).await;
    let after = stage.usage()?;
    figures.add("At rest: memory", "MiB", after.resident_mib);
    figures.add("Peak memory", "MiB", after.peak_mib);
    figures.add("At rest: share of a core", "%", 100.0 * (after.cpu_seconds - before.cpu_seconds) / REST.as_secs_f64());
    figures.add("At rest: writes", "", writes_since(&stage, mark)?);

    restart(&mut stage, figures).await?;
    api::measure(&stage, last, figures).await
}

async fn restart(stage: &mut Stage, figures: &mut Figures) -> Result<()> {
    stage.stop();
    let (renders, mark) = (renders_on_disk(stage), stage.user.mark());
    stage.start().await?;
    // Nothing shows that it has compared everything, since it has nothing to write. So it has once it is idle.
    tokio::time::sleep(REST).await;
    let mut used = 0.0;
    let is_idle = async || {
        let now = stage.usage_at_rest().await?.cpu_seconds;
        Ok(now - std::mem::replace(&mut used, now) < 0.1)
    };
    stage.until("it is idle", is_idle).await?;
    figures.add("Restart: writes", "", writes_since(stage, mark)?);
    figures.add("Restart: renders", "", renders_on_disk(stage).difference(&renders).count() as f64);
    figures.add("Restart: Headway's CPU", "s", used);
    Ok(())
}

fn writes_since(stage: &Stage, mark: AuditMark) -> Result<f64> {
    Ok(stage.requests_since(mark)?.iter().filter(|request| request.is_write()).count() as f64)
}

/// Each run of helm or kustomize leaves a new file.
fn renders_on_disk(stage: &Stage) -> HashSet<(std::ffi::OsString, u64)> {
    let files = stage.launch.data_dir().join("renders").read_dir().into_iter().flatten().flatten();
    files.map(|file| (file.file_name(), file.ino())).collect()
}
