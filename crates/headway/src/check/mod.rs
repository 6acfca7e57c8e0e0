//! `headway check`: what would change if Headway took the place of a running Argo CD.

mod progress;
mod text;
mod tools;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use headway_cluster::{Api, ApiError, Path};
use headway_controller::{Controller, Progress, Rehearsal};
use headway_model::names::{GROUP, SETTINGS_CONFIG_MAP};
use headway_model::project::AppProject;
use headway_plan::check::settings::{self, RBAC_CONFIG_MAP};
use headway_plan::check::{Finding, Report, Subject, Topic};
use headway_render::Options;
use headway_sandbox::Interrupts;
use serde::Deserialize;
use tokio::sync::watch;
use tokio::time::{Instant, timeout};

use crate::admin::CustomizationFlags;
use crate::installation::InstallationFlags;
use crate::offline::temporary_folder;
use crate::plugin_server::PluginFlags;

/// The two add up.
const WOULD_CHANGE: u8 = 1;
pub const UNCHECKED: u8 = 2;
const LONGEST_TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);

type Data = BTreeMap<String, String>;

#[derive(clap::Args)]
#[command(
    after_help = "The exit status is 0 if nothing would change, 1 if something would, 2 if something could not be \
    checked, and 3 if both."
)]
pub struct Args {
    /// Check only these Applications and ApplicationSets: names or globs, with `NAMESPACE/` in front if need be
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Check only the Applications of this project; may be repeated
    #[arg(long = "project", short, value_name = "NAME", value_delimiter = ',')]
    projects: Vec<String>,
    #[command(flatten)]
    installation: InstallationFlags,
    /// Other namespaces that may hold Applications [default: application.namespaces in argocd-cmd-params-cm]
    #[arg(long, env = "ARGOCD_APPLICATION_NAMESPACES", value_name = "LIST", value_delimiter = ',')]
    application_namespaces: Vec<String>,
    /// Check for an installation that deploys in its own cluster only to these namespaces
    #[arg(long, env = "HEADWAY_MANAGED_NAMESPACES", value_name = "LIST", value_delimiter = ',')]
    managed_namespaces: Vec<String>,
    /// Settle doubtful differences by dry runs, which store nothing, but need the right to patch and are audited
    #[arg(long)]
    dry_runs: bool,
    /// What has not been checked after this long is reported as such
    #[arg(long, value_name = "DURATION", default_value = "10m", value_parser = duration)]
    timeout: Duration,
    /// The form of the report
    #[arg(long, short, value_name = "FORMAT", default_value = "text")]
    output: Format,
    /// List everything in the text, however much there is
    #[arg(long)]
    all: bool,
    /// Show no progress
    #[arg(long, short)]
    quiet: bool,
    /// Keep repositories and renders here, which makes the next check faster [default: a temporary folder]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    #[command(flatten)]
    plugins: PluginFlags,
    #[command(flatten)]
    customizations: CustomizationFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().map(Duration::from_secs).or_else(|| headway_model::parse_duration(text));
    duration
        .filter(|it| !it.is_zero() && *it <= LONGEST_TIMEOUT)
        .ok_or("write a duration such as 90s or 10m, up to 24h")
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (scratch, mut interrupts) = (temporary_folder()?, Interrupts::catch()?);
    let (progress, news) = watch::channel(Progress::default());
    let checking = async {
        tokio::select! {
            report = check(&args, args.data_dir.as_deref().unwrap_or(scratch.path()), &progress) => report,
            never = progress::show(news), if !args.quiet => match never {},
        }
    };
    let report = match interrupts.unless_interrupted(checking).await {
        Ok(report) => report?,
        Err(interrupt) => return Ok(interrupt.exit_code()),
    };
    crate::print(&match args.output {
        Format::Text => text::write(&report, args.all),
        Format::Json => serde_json::to_string_pretty(&report)? + "\n",
    })?;
    let (changes, is_incomplete) = (report.summary.changes > 0, report.summary.unchecked > 0);
    Ok((u8::from(changes) * WOULD_CHANGE + u8::from(is_incomplete) * UNCHECKED).into())
}

async fn check(args: &Args, data_dir: &std::path::Path, progress: &watch::Sender<Progress>) -> anyhow::Result<Report> {
    let began = Instant::now();
    crate::serve::raise_open_file_limit();
    headway_source::require_git()?;
    let rendering =
        Options { worker: std::env::current_exe().ok(), plugins: args.plugins.config()?, ..Options::default() };
    let customizations = args.customizations.read()?;
    let (api, namespace) = args.installation.connect().await?;
    if !args.managed_namespaces.is_empty() {
        api.confine_to(args.managed_namespaces.clone());
    }
    let settings = timeout(args.timeout, judge_settings(&api, &namespace)).await;
    let (has_settings, findings) = settings.map_err(|_| anyhow!("the cluster has not answered within --timeout"))??;

    let controller = Controller::new(api, &namespace, data_dir, rendering, customizations)?;
    controller.set_application_namespaces(&args.application_namespaces);
    let rehearsal = Rehearsal {
        names: args.names.clone(),
        projects: args.projects.clone(),
        allows_dry_runs: args.dry_runs,
        time_limit: args.timeout.saturating_sub(began.elapsed()),
    };
    let mut report = controller.rehearse(&rehearsal, progress).await?;
    ensure!(
        has_settings || !report.applications.is_empty() || !report.application_sets.is_empty(),
        "the namespace {namespace} has no {SETTINGS_CONFIG_MAP} and no Application; name Argo CD's with --namespace"
    );
    report.findings.extend(findings.into_iter().chain(tools::judge().await));
    report.conclude();
    Ok(report)
}

/// Also returns whether `argocd-cm` exists.
async fn judge_settings(api: &Api, namespace: &str) -> anyhow::Result<(bool, Vec<Finding>)> {
    let own = config_map(api, namespace, SETTINGS_CONFIG_MAP).await;
    let own = own.with_context(|| format!("cannot read {SETTINGS_CONFIG_MAP} in the namespace {namespace}"))?;
    let mut findings: Vec<_> = own.iter().flat_map(|data| settings::of_settings(namespace, data)).collect();

    let (mut projects, path) = (Vec::new(), Path::collection(GROUP, "v1alpha1", namespace, "appprojects"));
    let take = |object: serde_json::Value| match AppProject::deserialize(&object) {
        Ok(project) => projects.push(project),
        Err(_) => {
            let subject =
                Subject::new("AppProject", namespace, object["metadata"]["name"].as_str().unwrap_or_default());
            findings.push(subject.finding(Topic::Setting, "it is malformed, so it would permit nothing"));
        }
    };
    api.for_each_in(&path, take).await.context("cannot list the AppProjects; is Argo CD in this cluster?")?;

    let mut optional = async |name: &str| {
        config_map(api, namespace, name).await.unwrap_or_else(|error| {
            findings.push(Subject::new("ConfigMap", namespace, name).finding(Topic::Unread, error.to_string()));
            None
        })
    };
    let permissions = optional(RBAC_CONFIG_MAP).await.unwrap_or_default();
    findings.extend(settings::of_permissions(namespace, &permissions, projects.iter()));
    Ok((own.is_some(), findings))
}

async fn config_map(api: &Api, namespace: &str, name: &str) -> Result<Option<Data>, ApiError> {
    #[derive(Deserialize)]
    struct ConfigMap {
        #[serde(default)]
        data: Data,
    }
    match api.get(&Path::collection("", "v1", namespace, "configmaps").join(name)).await {
        Err(error) if error.is_not_found() => Ok(None),
        reply => Ok(Some(reply?.json::<ConfigMap>()?.data)),
    }
}
