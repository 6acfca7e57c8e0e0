//! `headway admin settings`, which tries settings on a file, with no cluster.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use anyhow::{Context, anyhow, bail};
use headway_controller::{Customizations, read_customizations};
use headway_model::settings::{ScriptSettings, Settings};
use headway_model::{GroupKind, ObjectType, yaml};
use headway_plan::actions::Operation;
use headway_plan::health::{self, script};
use headway_script::{Launcher, Pool};
use serde_json::Value;

use crate::documents::Documents;

#[derive(clap::Args)]
pub struct Args {
    /// A file that holds argocd-cm [default: no settings]
    #[arg(long, global = true, value_name = "FILE")]
    argocd_cm_path: Option<PathBuf>,
    #[command(flatten)]
    folder: CustomizationFlags,
    #[command(subcommand)]
    part: Part,
}

#[derive(clap::Subcommand)]
enum Part {
    /// Try health checks and actions on an object in a file
    #[command(subcommand)]
    ResourceOverrides(Trial),
}

#[derive(clap::Subcommand)]
enum Trial {
    /// Print the object's health
    Health { file: PathBuf },
    /// Print the actions that the object offers
    ListActions { file: PathBuf },
    /// Print what an action would change or create
    #[command(alias = "action")]
    RunAction {
        file: PathBuf,
        action: String,
        /// A parameter of the action; may be repeated
        #[arg(long = "param", value_name = "NAME=VALUE", value_parser = parameter)]
        parameters: Vec<(String, String)>,
    },
}

#[derive(clap::Args)]
pub struct CustomizationFlags {
    /// A folder of Lua health checks and actions, laid out like Argo CD's resource_customizations
    #[arg(long, global = true, env = "HEADWAY_RESOURCE_CUSTOMIZATIONS", value_name = "DIR")]
    resource_customizations: Option<PathBuf>,
}

impl CustomizationFlags {
    pub fn read(&self) -> anyhow::Result<ScriptSettings> {
        let scripts = self.resource_customizations.as_deref().map(read_customizations).transpose();
        Ok(scripts.context("cannot use --resource-customizations")?.unwrap_or_default())
    }
}

fn parameter(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned())).ok_or("write NAME=VALUE")
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let Args { argocd_cm_path, folder, part: Part::ResourceOverrides(trial) } = args;
    let (Trial::Health { file } | Trial::ListActions { file } | Trial::RunAction { file, .. }) = &trial;
    let (kind, object) = read_object(file)?;
    let bench = Bench {
        customizations: Customizations::new(
            Pool::new(env::current_exe().ok().map(Launcher::of_headway)),
            folder.read()?,
        ),
        configured: argocd_cm_path.as_deref().map(read_scripts).transpose()?.unwrap_or_default(),
        kind,
        object,
    };
    crate::print(&match trial {
        Trial::Health { .. } => bench.health().await?,
        Trial::ListActions { .. } => bench.list_actions().await?,
        Trial::RunAction { action, parameters, .. } => bench.run_action(&action, parameters).await?,
    })
}

fn read(path: &Path) -> anyhow::Result<(String, Vec<u8>)> {
    let name = path.display().to_string();
    let bytes = fs::read(path).with_context(|| format!("cannot read {name}"))?;
    Ok((name, bytes))
}

/// Not as a manifest, since a sample for a script often has no name.
fn read_object(path: &Path) -> anyhow::Result<(GroupKind, Value)> {
    let (name, bytes) = read(path)?;
    let documents = yaml::decode(&bytes).and_then(|text| yaml::documents(&text).collect::<Result<Vec<_>, _>>());
    let documents = documents.with_context(|| format!("cannot read {name}"))?;
    let [yaml::Document { value: object, .. }] = documents.as_slice() else {
        bail!("{name} holds {} documents; give a file with one object", documents.len());
    };
    match (object["apiVersion"].as_str(), object["kind"].as_str()) {
        (_, Some("List")) => bail!("{name} holds a List; give a file with one object"),
        (Some(api_version), Some(kind)) => Ok((ObjectType::new(api_version, kind).kind, object.clone())),
        _ => bail!("{name} holds no object with an apiVersion and a kind"),
    }
}

fn read_scripts(path: &Path) -> anyhow::Result<ScriptSettings> {
    let data =
        Documents::load(path)?.into_settings().with_context(|| format!("{} holds no ConfigMap", path.display()))?;
    let settings = Settings::from_config_map(&data);
    match settings.invalid.into_iter().find(|invalid| invalid.key.starts_with("resource.customizations")) {
        Some(invalid) => Err(invalid.into()),
        None => Ok(settings.scripts),
    }
}

/// Scripts parse what Argo CD's command prints, so the headings are the same.
struct Bench {
    customizations: Customizations,
    configured: ScriptSettings,
    kind: GroupKind,
    object: Value,
}

impl Bench {
    async fn health(&self) -> anyhow::Result<String> {
        let Self { customizations, configured, kind, object } = self;
        let health = match customizations.health_script(configured, kind).filter(|_| script::applies_to(object)) {
            Some(check) => {
                let health = customizations.judge(&check, object).await.health;
                health.map_err(|cause| anyhow!("the Lua health check failed: {cause}"))?
            }
            None => match health::built_in(kind, object) {
                None => return Ok(format!("Health script is not configured for '{}/{}'\n", kind.group, kind.kind)),
                health => health,
            },
        };
        let (status, message) = health.map(|health| (health.code, health.message)).unwrap_or_default();
        Ok(format!("STATUS: {status}\nMESSAGE: {message}\n"))
    }

    async fn list_actions(&self) -> anyhow::Result<String> {
        let Self { customizations, configured, kind, object } = self;
        let actions = customizations.actions(configured, kind, object).await?;
        let Some(longest) = actions.iter().map(|action| action.name.chars().count()).max() else {
            return Ok(format!("Actions are not configured for '{}/{}'\n", kind.group, kind.kind));
        };
        let width = longest.clamp("NAME".len(), 80);
        let mut table = format!("{:width$}  DISABLED\n", "NAME");
        actions.iter().try_for_each(|action| writeln!(table, "{:width$}  {}", action.name, action.disabled))?;
        Ok(table)
    }

    async fn run_action(&self, name: &str, parameters: Vec<(String, String)>) -> anyhow::Result<String> {
        let Self { customizations, configured, kind, object } = self;
        let operations =
            customizations.run_action(configured, kind, object, name, &parameters.into_iter().collect()).await?;
        let describe = |operation: &Operation| match operation {
            Operation::Patch(patch) if patch.as_object().is_some_and(|fields| fields.is_empty()) => None,
            Operation::Patch(patch) => {
                Some(format!("Following fields have been changed:\n\n{}", yaml::to_string(patch)))
            }
            Operation::Create(new) => Some(format!("Following resource was created:\n\n{}", yaml::to_string(new))),
        };
        let parts: Vec<_> = operations.iter().filter_map(describe).collect();
        Ok(if parts.is_empty() { format!("The action {name} changes nothing\n") } else { parts.join("\n") })
    }
}
