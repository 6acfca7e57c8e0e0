//! `headway admin notifications`, which tries triggers and templates on files or on an installation. It records nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use headway_controller::Controller;
use headway_model::names::{GROUP, TLS_CERTIFICATES_CONFIG_MAP};
use headway_model::repository::Repositories;
use headway_model::yaml;
use headway_notify::service::Sender;
use headway_notify::{
    CONFIG_MAP, Config, Destination, Facts, Question, SECRET, Scene, Subject, Subscriptions, Uncomposed,
};
use headway_render::Options;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::documents::{secret_data, strings};
use crate::installation::InstallationFlags;

const CONSOLE: &str = "console";
const NO_SECRET: &str = ":empty";
const START_PATIENCE: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(subcommand)]
    topic: Topic,
}

#[derive(clap::Subcommand)]
enum Topic {
    /// List the templates, or send one
    #[command(subcommand)]
    Template(TemplateVerb),
    /// List the triggers, or evaluate one
    #[command(subcommand)]
    Trigger(TriggerVerb),
}

#[derive(clap::Subcommand)]
enum TemplateVerb {
    /// List the templates
    Get(Listing),
    /// Print a template as it would be sent, or send it
    Notify {
        #[command(flatten)]
        trial: Trial,
        /// Whom to send it to; may be repeated. `console` prints it
        #[arg(long = "recipient", value_name = "SERVICE:RECIPIENT", default_value = "console:stdout")]
        recipients: Vec<String>,
    },
}

#[derive(clap::Subcommand)]
enum TriggerVerb {
    /// List the triggers
    Get(Listing),
    /// Print whether each condition of a trigger holds
    Run(Trial),
}

#[derive(clap::Args)]
struct Listing {
    /// Only this one
    name: Option<String>,
    #[arg(long, short, default_value = "wide", value_parser = ["wide", "name", "json", "yaml"])]
    output: String,
    #[command(flatten)]
    inputs: Inputs,
}

#[derive(clap::Args)]
struct Trial {
    name: String,
    /// A file that holds an Application or an ApplicationSet, or the name of one in the installation
    object: String,
    #[command(flatten)]
    inputs: Inputs,
}

#[derive(clap::Args)]
struct Inputs {
    /// A file that holds argocd-notifications-cm [default: the installation's]
    #[arg(long, value_name = "FILE")]
    config_map: Option<PathBuf>,
    /// A file that holds argocd-notifications-secret, or `:empty` [default: the installation's]
    #[arg(long, value_name = "FILE")]
    secret: Option<PathBuf>,
    #[command(flatten)]
    installation: InstallationFlags,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    crate::print(&match args.topic {
        Topic::Template(TemplateVerb::Get(listing)) => {
            let templates = listing.inputs.config().await?.templates;
            let preview = |it: &Value| it["message"].as_str().and_then(|it| it.lines().next()).unwrap_or("").to_owned();
            listing.show(templates, "PREVIEW", preview)?
        }
        Topic::Trigger(TriggerVerb::Get(listing)) => {
            let triggers = listing.inputs.config().await?.triggers.into_iter().map(|(name, conditions)| {
                (name, conditions.iter().map(|it| json!({"when": it.text, "send": it.send})).collect())
            });
            let conditions = |it: &Value| {
                let texts = it.as_array().into_iter().flatten().filter_map(|it| it["when"].as_str());
                texts.map(on_one_line).collect::<Vec<_>>().join("; ")
            };
            listing.show(triggers.collect(), "CONDITION", conditions)?
        }
        Topic::Template(TemplateVerb::Notify { trial, recipients }) => trial.notify(&recipients).await?,
        Topic::Trigger(TriggerVerb::Run(trial)) => trial.evaluate().await?,
    })
}

fn on_one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn table(rows: &[[String; 2]]) -> String {
    let width = rows.iter().map(|[first, _]| first.chars().count()).max().unwrap_or(0);
    let line = |[first, second]: &[String; 2]| first.clone() + &" ".repeat(width + 2 - first.chars().count()) + second;
    rows.iter().map(|row| line(row).trim_end().to_owned() + "\n").collect()
}

impl Listing {
    fn show(
        &self,
        mut all: BTreeMap<String, Value>,
        title: &str,
        gist: fn(&Value) -> String,
    ) -> anyhow::Result<String> {
        if let Some(wanted) = &self.name {
            all.retain(|name, _| name == wanted);
            ensure!(!all.is_empty(), "there is no {wanted}; leave the name out to list them");
        }
        Ok(match self.output.as_str() {
            "name" => all.into_keys().map(|name| name + "\n").collect(),
            "json" => format!("{:#}\n", json!(all)),
            "yaml" => yaml::to_string(&json!(all)),
            _ => {
                let rows = all.into_iter().map(|(name, value)| [name, gist(&value)]);
                table(&[["NAME".to_owned(), title.to_owned()]].into_iter().chain(rows).collect::<Vec<_>>())
            }
        })
    }
}

impl Trial {
    async fn evaluate(&self) -> anyhow::Result<String> {
        let (config, name) = (self.inputs.config().await?, &self.name);
        let conditions = config.triggers.get(name);
        let conditions = conditions.with_context(|| format!("there is no trigger {name}; `trigger get` lists them"))?;
        let by_trigger = [(name.clone(), BTreeSet::new())].into();
        let (subscriptions, mut scene) =
            (Subscriptions { by_trigger, ..Subscriptions::default() }, self.scene().await?);
        let judgement = loop {
            match config.judge(&subscriptions, &scene) {
                Ok(judgement) => break judgement,
                Err(question) => self.inputs.add_answer(&mut scene, question).await?,
            }
        };
        judgement.gaps.iter().for_each(|gap| eprintln!("warning: {gap}"));
        if let Some(problem) = judgement.problems.first() {
            bail!("{problem}");
        }
        let rows =
            conditions.iter().zip(judgement.results).map(|(it, (_, holds))| [on_one_line(&it.text), holds.to_string()]);
        Ok(table(&[["CONDITION", "RESULT"].map(str::to_owned)].into_iter().chain(rows).collect::<Vec<_>>()))
    }

    async fn notify(&self, recipients: &[String]) -> anyhow::Result<String> {
        let (config, templates) = (self.inputs.config().await?, [self.name.clone()]);
        let (mut scene, mut printed) = (self.scene().await?, String::new());
        for to in recipients.iter().map(|recipient| Destination::parse(recipient)) {
            if to.service == CONSOLE {
                let preview = self.composed(&mut scene, |scene| config.preview(&templates, &to, scene)).await?;
                printed += &yaml::to_string(&preview);
                continue;
            }
            let notification = self.composed(&mut scene, |scene| config.compose(&templates, &to, scene)).await?;
            let service = config.services.get(&to.service).context("there is no such service")?;
            let sent = self.inputs.sender().await?.send(&service.service, &notification, &to.recipient).await;
            sent.map_err(|failure| anyhow!("cannot send to {}: {}", to.service, config.mask(&failure.message)))?;
        }
        Ok(printed)
    }

    async fn composed<T>(
        &self,
        scene: &mut Scene,
        compose: impl Fn(&Scene) -> Result<T, Uncomposed>,
    ) -> anyhow::Result<T> {
        loop {
            match compose(scene) {
                Ok(composed) => return Ok(composed),
                Err(Uncomposed::Lacks(question)) => self.inputs.add_answer(scene, question).await?,
                Err(Uncomposed::Failed(failure)) => bail!("{}", failure.message),
            }
        }
    }

    async fn scene(&self) -> anyhow::Result<Scene> {
        let (name, inputs) = (&self.object, &self.inputs);
        let is_a_file = Path::new(name).is_file() || [".yaml", ".yml", ".json"].iter().any(|end| name.ends_with(end));
        let (object, project) = if is_a_file {
            (read(Path::new(name), &["Application", "ApplicationSet"], "")?, Value::Null)
        } else {
            let app = inputs.fetch(GROUP, "applications", name).await?;
            let project = app["spec"]["project"].as_str().filter(|it| !it.is_empty()).unwrap_or("default").to_owned();
            match app.is_null() {
                true => (inputs.fetch(GROUP, "applicationsets", name).await?, Value::Null),
                false => (app, inputs.fetch(GROUP, "appprojects", &project).await?),
            }
        };
        let subject = match object["kind"].as_str() {
            Some("Application") => Subject::Application(serde_json::from_value(object)?),
            Some(_) => Subject::Set(serde_json::from_value(object)?),
            None => bail!("there is no Application or ApplicationSet {name}; check the name and --namespace"),
        };
        Ok(Scene {
            subject,
            project: serde_json::from_value(project)?,
            facts: Facts::new(),
            now: jiff::Timestamp::now(),
        })
    }
}

/// The object of this name, or else the first of these kinds.
fn read(path: &Path, kinds: &[&str], name: &str) -> anyhow::Result<Value> {
    let file = path.display().to_string();
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {file}"))?;
    let objects = headway_model::read_manifests(&file, &bytes)?.into_iter();
    let found =
        objects.filter(|it| kinds.contains(&it.object_type.kind.kind.as_str())).min_by_key(|it| it.name != name);
    Ok(found.with_context(|| format!("{file} holds no {}", kinds.join(" or ")))?.to_value())
}

impl Inputs {
    async fn config(&self) -> anyhow::Result<Config> {
        let config_map = match &self.config_map {
            Some(path) => read(path, &["ConfigMap"], CONFIG_MAP)?,
            None => self.fetch("", "configmaps", CONFIG_MAP).await?,
        };
        let secret = match &self.secret {
            Some(path) if path == Path::new(NO_SECRET) => Value::Null,
            Some(path) => read(path, &["Secret"], SECRET)?,
            None => {
                self.fetch("", "secrets", SECRET).await.context("cannot read the Secret; or give --secret :empty")?
            }
        };
        let config = Config::parse(&strings(&config_map["data"]), &secret_data(&secret));
        config.problems.iter().for_each(|problem| eprintln!("warning: {problem}"));
        Ok(config)
    }

    /// With the installation's settings goes its trust in certificates.
    async fn sender(&self) -> anyhow::Result<Sender> {
        let (sender, mut trust) = (Sender::default(), Repositories::default());
        if self.config_map.is_none() {
            trust.set_ca_certificates(&strings(
                &self.fetch("", "configmaps", TLS_CERTIFICATES_CONFIG_MAP).await?["data"],
            ));
        }
        sender.set_ca_certificates(trust.ca_certificates);
        Ok(sender)
    }

    /// Null if there is none. `name` may be `<namespace>/<name>`.
    async fn fetch(&self, group: &str, plural: &str, name: &str) -> anyhow::Result<Value> {
        let (api, home) = self.installation.connect().await?;
        let (namespace, name) = name.split_once('/').unwrap_or((home.as_str(), name));
        let version = if group.is_empty() { "v1" } else { "v1alpha1" };
        match api.get(&headway_cluster::Path::collection(group, version, namespace, plural).join(name)).await {
            Err(error) if error.is_not_found() => Ok(Value::Null),
            reply => Ok(reply.with_context(|| format!("cannot read {name}"))?.json()?),
        }
    }

    /// Asks a controller that only reads, since the project and the credentials are the installation's.
    async fn add_answer(&self, scene: &mut Scene, question: Question) -> anyhow::Result<()> {
        let (api, namespace) = self.installation.connect().await.context("a repository is read through the cluster")?;
        let (folder, stop) = (tempfile::tempdir()?, CancellationToken::new());
        let rendering = Options { worker: std::env::current_exe().ok(), ..Options::default() };
        let controller = Controller::new(api, &namespace, folder.path(), rendering, Default::default())?.read_only();
        let (handle, running) = (controller.handle(), tokio::spawn(controller.run(stop.clone())));
        let answer = match tokio::time::timeout(START_PATIENCE, handle.started()).await {
            Ok(()) => Ok(handle.answer(&scene.subject, &question).await),
            Err(_) => Err(anyhow!("cannot read the namespace {namespace}: {}", handle.obstacles().join("; "))),
        };
        stop.cancel();
        running.await?;
        scene.facts.insert(question, answer?);
        Ok(())
    }
}
