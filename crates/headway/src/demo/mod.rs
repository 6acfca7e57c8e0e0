//! `headway demo`: Headway at work on a local control plane.

mod board;
mod examples;
mod guide;
mod web;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, bail};
use futures::StreamExt;
use futures::stream::BoxStream;
use headway_sandbox::tools::{self, Toolbox};
use headway_sandbox::{Interrupts, Launch, Product, Sandbox, Step};
use kube::ResourceExt;
use kube::api::DynamicObject;
use kube::runtime::{WatchStreamExt, watcher};

use self::board::Board;
use self::examples::{APPLICATIONS, NAMESPACE, STEPS};
use self::guide::{Guide, INTRODUCTION};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Exit once a change has been rolled out and every Application is Synced and Healthy. Only then is the status 0
    #[arg(long)]
    exit_when_healthy: bool,

    /// How long the Applications may take to get there, not counting installation and start-up
    #[arg(long, value_name = "SECONDS", default_value_t = 120)]
    timeout: u32,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut interrupts = Interrupts::catch()?;
    say(INTRODUCTION);
    // Dropping the demo, or a start-up that is under way, stops its processes and removes its folder.
    let interrupt = match interrupts.unless_interrupted(Demo::start(&args)).await {
        Ok(started) => {
            let mut demo = started?;
            let outcome = interrupts.unless_interrupted(demo.show(&args)).await;
            let unsettled = demo.board.unsettled(&APPLICATIONS);
            // A second interrupt skips the wait for a clean stop.
            let _ = interrupts.unless_interrupted(demo.stop()).await;
            match outcome {
                Ok(shown) => return shown.map(|()| ExitCode::SUCCESS),
                Err(interrupt) if args.exit_when_healthy => {
                    say(&format!("\nInterrupted while waiting for:\n{}", unsettled.join("\n")));
                    interrupt
                }
                Err(interrupt) => interrupt,
            }
        }
        Err(interrupt) => interrupt,
    };
    say("\nEverything that the demo started is stopped, and its files are removed.");
    Ok(if args.exit_when_healthy { interrupt.exit_code() } else { ExitCode::SUCCESS })
}

struct Demo {
    board: Board,
    events: BoxStream<'static, watcher::Result<watcher::Event<DynamicObject>>>,
    repository: PathBuf,
    values: PathBuf,
    kubectl: PathBuf,
    invitation: String,
    launch: Launch,
    // Fields drop in order: Headway stops before its cluster.
    product: Product,
    sandbox: Sandbox,
}

impl Demo {
    async fn start(args: &Args) -> anyhow::Result<Self> {
        let toolbox = Toolbox::from_env();
        toolbox.on_path("git").context("git is not on PATH; install Git")?;
        // All at once, so that there is one installation.
        let [kubectl, helm, kustomize, ..] = toolbox
            .provide([
                tools::KUBECTL,
                tools::HELM,
                tools::KUSTOMIZE,
                tools::ETCD,
                tools::API_SERVER,
                tools::CONTROLLER_MANAGER,
            ])
            .await?;
        let kubectl = if toolbox.on_path("kubectl").is_some() { "kubectl".into() } else { kubectl };
        let sandbox = Sandbox::start(&headway_model::crds::definitions()).await?;

        let objects = sandbox.objects();
        for object in examples::installation() {
            objects.apply(&object).await?;
        }
        let (repository, values) = (sandbox.folder().join("repo"), sandbox.folder().join("values"));
        let url = examples::publish(&repository, &values).await?;
        let launch = Launch {
            binary: std::env::current_exe().context("cannot find the file of this program")?,
            kubeconfig: sandbox.add_user("headway").await?.kubeconfig().to_owned(),
            namespace: NAMESPACE.to_owned(),
            folder: sandbox.folder().to_owned(),
            programs: vec![helm, kustomize],
        };
        if !args.exit_when_healthy {
            web::build_if_missing(&launch).await;
        }
        let step = Step::begin("Starting Headway");
        let product = launch.start().await?;
        let password = web::admin_password(objects).await?;
        let invitation =
            format!("The web UI is at http://{}. Log in as admin, with the password {password}", product.address);
        objects.apply(&examples::root_application(&url)).await?;
        let applications = objects.api("Application", NAMESPACE).await?;
        let events = watcher(applications, watcher::Config::default()).default_backoff().boxed();
        step.done();
        say(&format!("\n{invitation}\n\nDeploying {url}\n"));
        Ok(Self { board: Board::default(), events, repository, values, kubectl, invitation, launch, product, sandbox })
    }

    async fn show(&mut self, args: &Args) -> anyhow::Result<()> {
        let limit = Duration::from_secs(args.timeout.into());
        if let Ok(settled) = tokio::time::timeout(limit, self.settle()).await {
            settled?;
            say(&format!("\nAll {} Applications are Synced and Healthy.", APPLICATIONS.len()));
        } else {
            let complaint = format!(
                "not every Application is Synced and Healthy after {} s (--timeout):\n{}\n\
                 The log of headway serve ends:\n{}",
                args.timeout,
                self.board.unsettled(&APPLICATIONS).join("\n"),
                self.launch.log_tail(),
            );
            if args.exit_when_healthy {
                bail!(complaint);
            }
            say(&format!("\nStill waiting: {complaint}"));
        }
        if args.exit_when_healthy {
            return Ok(());
        }
        let (kubeconfig, log) = (&self.sandbox.admin_kubeconfig(), &self.launch.log());
        let (repository, values, headway) = (&self.repository, &self.values, &self.launch.binary);
        say(&Guide {
            repository,
            values,
            headway,
            kubectl: &self.kubectl,
            kubeconfig,
            log,
            invitation: &self.invitation,
        }
        .text());
        loop {
            self.show_next_change().await?;
        }
    }

    async fn settle(&mut self) -> anyhow::Result<()> {
        while !self.board.unsettled(&APPLICATIONS).is_empty() {
            self.show_next_change().await?;
        }
        let commit = examples::upgrade_web(&self.repository).await?;
        say(&format!("\nCommit {commit:.7} upgrades the web server. It rolls through dev, staging and prod:\n"));
        let has_arrived = |board: &Board| STEPS.iter().all(|name| board.has_seen(name, &commit));
        while !has_arrived(&self.board) || !self.board.unsettled(&APPLICATIONS).is_empty() {
            self.show_next_change().await?;
        }
        Ok(())
    }

    async fn show_next_change(&mut self) -> anyhow::Result<()> {
        let event = tokio::select! {
            biased;
            failure = self.sandbox.failure() => bail!(failure),
            failure = self.product.process.failure() => bail!(failure),
            event = self.events.next() => event.context("the watch of Applications ended")?,
        };
        let line = match event {
            Ok(watcher::Event::Apply(app) | watcher::Event::InitApply(app)) => {
                self.board.update(&app.name_any(), &app.data)
            }
            Ok(watcher::Event::Delete(app)) => self.board.remove(&app.name_any()),
            // The watcher recovers by itself, and a server that has stopped is noticed above.
            Ok(watcher::Event::Init | watcher::Event::InitDone) | Err(_) => None,
        };
        if let Some(line) = line {
            say(&line);
        }
        Ok(())
    }

    async fn stop(self) {
        // It is killed if it does not stop in time, and its data is about to go anyway.
        let _ = self.product.terminate().await;
    }
}

/// Unlike `println!`, does not panic when the terminal has gone.
fn say(text: &str) {
    let _ = writeln!(io::stdout(), "{text}");
}
