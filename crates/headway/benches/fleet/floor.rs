//! The least that any tool must do: get the commit, run the renderer, write what changed, and say in the Application
//! that a sync has begun and that it has ended. It compares nothing, watches nothing and could not resume.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use headway_model::Time;
use headway_sandbox::git::Repository;
use jiff::Timestamp;
use serde_json::json;
use tokio::process::Command;

use crate::Options;
use crate::figures::{Figures, median};
use crate::rollout::{CHANGE_ALL, CHANGE_ONE, FIRST_SYNC, SINGLE_CHANGES};
use crate::stage::{self, Stage, each};
use crate::workload::{self, DESTINATION, HOME, Tool};

struct Floor<'a> {
    stage: &'a Stage,
    tool: Tool,
    checkout: PathBuf,
}

pub async fn measure(options: &Options, figures: &mut Figures) -> Result<()> {
    let (stage, tool, names) = (Stage::new(options).await?, options.tool, workload::names("app", options.apps));
    let floor = Floor { stage: &stage, tool, checkout: stage.sandbox.folder().join("checkout") };
    let (checkout, last) = (Repository::at(&floor.checkout), &names[names.len() - 1]);

    let commit = stage.add_applications(&stage.repo, tool, &names).await?;
    let began = Instant::now();
    Repository::at(stage.sandbox.folder()).git(&["clone", "--quiet", stage.repo.url(), "checkout"]).await?;
    floor.sync_all(&names, &commit, "first").await?;
    let is_observed = async || {
        let deployment = stage.objects().get("Deployment", DESTINATION, last).await?.unwrap_or_default();
        Ok(deployment["status"]["observedGeneration"] == 1)
    };
    stage.until("the last Deployment is Healthy", is_observed).await?;
    figures.add_floor(FIRST_SYNC, "s", began.elapsed().as_secs_f64());

    let commit = stage::release(&stage.repo, tool, &names, "second").await?;
    let began = Instant::now();
    checkout.git(&["pull", "--quiet"]).await?;
    floor.sync_all(&names, &commit, "second").await?;
    figures.add_floor(CHANGE_ALL, "s", began.elapsed().as_secs_f64());

    let mut times = Vec::new();
    for release in workload::names("fix", SINGLE_CHANGES) {
        let commit = stage.repo.commit(tool.files(last, &release)).await?;
        let began = Instant::now();
        checkout.git(&["pull", "--quiet"]).await?;
        floor.deploy(last, &commit, &release).await?;
        times.push(began.elapsed().as_secs_f64());
    }
    figures.add_floor(CHANGE_ONE, "s", median(&times).context("no change was made")?);
    Ok(())
}

impl Floor<'_> {
    async fn sync_all(&self, names: &[String], commit: &str, release: &str) -> Result<()> {
        let sync = async |name: &String| {
            self.deploy(name, commit, release).await?;
            self.report(name, commit, "Succeeded").await
        };
        each(names.iter(), sync).await?;
        self.stage.until_settled(names, commit).await
    }

    async fn deploy(&self, name: &str, commit: &str, release: &str) -> Result<()> {
        self.render(name).await?;
        self.report(name, commit, "Running").await?;
        let (cluster, objects) = (self.stage.objects(), workload::objects(name, release));
        if release == "first" {
            for object in &objects {
                cluster.create(object, "floor").await?;
            }
        } else {
            cluster.patch("ConfigMap", DESTINATION, name, &json!({"data": objects[0]["data"]})).await?;
        }
        Ok(())
    }

    async fn render(&self, name: &str) -> Result<()> {
        let (program, verb) = match self.tool {
            Tool::Plain => return Ok(()),
            Tool::Helm => (&self.stage.launch.programs[0], "template"),
            Tool::Kustomize => (&self.stage.launch.programs[1], "build"),
        };
        let output = Command::new(program).arg(verb).arg(self.checkout.join("apps").join(name)).output().await?;
        ensure!(output.status.success(), "{} failed: {}", program.display(), String::from_utf8_lossy(&output.stderr));
        Ok(())
    }

    /// With what Argo CD's clients need to show it.
    async fn report(&self, name: &str, revision: &str, phase: &str) -> Result<()> {
        let (app, now) = (workload::application(name, self.stage.repo.url()), Time(Timestamp::now()));
        let (source, destination) = (&app["spec"]["source"], &app["spec"]["destination"]);
        let resources = [("", "ConfigMap"), ("", "Service"), ("apps", "Deployment")].map(|(group, kind)| {
            json!({"group": group, "version": "v1", "kind": kind, "namespace": DESTINATION, "name": name, "status": "Synced"})
        });
        let status = json!({
            "sync": {"status": "Synced", "revision": revision, "comparedTo": {"source": source, "destination": destination}},
            "health": {"status": "Healthy"},
            "resources": resources,
            "operationState": {
                "operation": {"sync": {"revision": revision}},
                "phase": phase,
                "startedAt": now,
                "syncResult": {"revision": revision, "source": source, "resources": resources},
            },
            "history": [{"id": 0, "revision": revision, "source": source, "deployedAt": now}],
        });
        self.stage.objects().patch("Application", HOME, name, &json!({"status": status})).await?;
        Ok(())
    }
}
