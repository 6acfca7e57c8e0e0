//! `headway rollout`: where the rollout of an ApplicationSet stands, and approving what it waits for.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, bail};
use headway_cluster::{Api, Path};
use headway_model::application_set::{ApplicationSet, RolloutStatus, SetConditionType, set_annotation};
use headway_model::names::GROUP;
use headway_plan::set::Approval;
use serde_json::json;

use crate::serve::{DEFAULT_NAMESPACE, kubeconfigs};

/// The controller may write the status between our read and our write.
const ATTEMPTS: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    /// The cluster that Headway runs against [default: $KUBECONFIG, else the Pod's service account, else ~/.kube/config]
    #[arg(long, global = true, env = "HEADWAY_KUBECONFIG", value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The namespace of the ApplicationSet [default: the Pod's or the context's, else argocd]
    #[arg(long, short, global = true, env = "HEADWAY_NAMESPACE")]
    namespace: Option<String>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show which step an ApplicationSet is on, and what holds it
    Status { name: String },
    /// Approve the step or the deletions that an ApplicationSet waits with
    Approve {
        name: String,
        /// Approve this request, as the status names it, and fail if another has taken its place
        #[arg(long, value_name = "ID")]
        only: Option<String>,
    },
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (api, own_namespace) = headway_cluster::connect(&kubeconfigs(args.kubeconfig)).await?;
    let namespace = args.namespace.or(own_namespace).unwrap_or_else(|| DEFAULT_NAMESPACE.to_owned());
    let (Command::Status { name } | Command::Approve { name, .. }) = &args.command;
    let path = Path::collection(GROUP, "v1alpha1", &namespace, "applicationsets").join(name);
    let read = async || {
        let set = api.get(&path).await.and_then(|reply| reply.json::<ApplicationSet>());
        set.with_context(|| format!("cannot read the ApplicationSet {name} in the namespace {namespace}"))
    };
    match &args.command {
        Command::Status { .. } => crate::print(&describe(&read().await?)),
        Command::Approve { only, .. } => {
            let set = read().await?;
            let (approval, request) = choose(&set, only.as_deref())?;
            approve(&api, &path, &approval, read).await?;
            crate::print(&format!("{request}\nApproved {}.\n", approval.id))
        }
    }
}

fn choose<'a>(set: &'a ApplicationSet, only: Option<&str>) -> anyhow::Result<(Approval, &'a str)> {
    let name = set.name();
    let requested = Approval::requested(set);
    let listed = requested.iter().map(|(_, request)| format!("\n  {request}")).collect::<String>();
    let mut matching = requested.into_iter().filter(|(approval, _)| only.is_none_or(|id| approval.id == id));
    match (matching.next(), matching.next(), only) {
        (Some(request), None, _) => Ok(request),
        (Some(_), Some(_), _) => bail!("{name} waits for more than one approval; choose with --only:{listed}"),
        (None, _, Some(id)) if !listed.is_empty() => bail!("{name} does not wait for {id} now, but for this:{listed}"),
        (None, ..) => bail!("{name} waits for no approval; `headway rollout status {name}` says where it stands"),
    }
}

async fn approve(
    api: &Api,
    path: &Path,
    approval: &Approval,
    read: impl AsyncFn() -> anyhow::Result<ApplicationSet>,
) -> anyhow::Result<()> {
    for _ in 0..ATTEMPTS {
        let set = read().await?;
        let mut annotations = set.metadata.annotations.clone().unwrap_or_default();
        annotations.insert(set_annotation::APPROVED.to_owned(), approval.added_to(&set));
        let patch = json!([
            {"op": "add", "path": "/metadata/resourceVersion", "value": set.metadata.resource_version},
            {"op": "add", "path": "/metadata/annotations", "value": annotations},
        ]);
        match api.json_patch(path, &patch).await {
            Err(error) if error.is_conflict() => {}
            result => return result.map(drop).context("cannot store the approval in the ApplicationSet"),
        }
    }
    bail!("the ApplicationSet keeps changing, so the approval is not stored; try again")
}

fn describe(set: &ApplicationSet) -> String {
    let Some(status) = &set.status else {
        return format!("{} has no status yet; check that `headway serve` runs and follows it\n", set.name());
    };
    let summary = match status.condition(&SetConditionType::RolloutProgressing) {
        Some(condition) => condition.message.clone(),
        None => format!("{} has {} Applications, and no rollout", set.name(), status.resources_count.unwrap_or(0)),
    };
    let mut lines = vec![summary];
    for (kind, label) in [(SetConditionType::ErrorOccurred, "Error"), (SetConditionType::SettingWarning, "Warning")] {
        lines.extend(status.condition(&kind).filter(|it| it.is_true()).map(|it| format!("{label}: {}", it.message)));
    }
    let mut entries: Vec<&RolloutStatus> = status.application_status.iter().collect();
    entries.sort_by_key(|entry| entry.step.parse::<usize>().unwrap_or(usize::MAX));
    if let Some(longest) = entries.iter().map(|entry| entry.application.len()).max() {
        let width = longest.max("APPLICATION".len());
        let row = |[step, name, phase, revision, message]: [&str; 5]| {
            format!("{step:<4}  {name:<width$}  {phase:<11}  {revision:<8}  {message}")
        };
        lines.extend([String::new(), row(["STEP", "APPLICATION", "STATUS", "REVISION", "MESSAGE"])]);
        lines.extend(entries.into_iter().map(|entry| {
            let revisions: Vec<_> = entry.target_revisions.iter().map(|revision| abbreviated(revision)).collect();
            row([&entry.step, &entry.application, entry.status.as_str(), &revisions.join(","), &entry.message])
        }));
    }
    lines.join("\n") + "\n"
}

fn abbreviated(revision: &str) -> &str {
    let is_commit = revision.len() >= 40 && revision.bytes().all(|byte| byte.is_ascii_hexdigit());
    revision.get(..7).filter(|_| is_commit).unwrap_or(revision)
}
