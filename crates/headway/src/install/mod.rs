//! `headway install`: prints or applies what the Helm chart would, without Helm.

mod apply;
mod chart;
mod services;
mod values;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use headway_cluster::Api;
use headway_model::{crds, yaml};
use serde_json::{Value, json};

use crate::serve::{DEFAULT_NAMESPACE, kubeconfigs};

/// The label that every object of an installation has, with its namespace as the value.
const INSTALLATION: &str = "headway/installation";
/// Of the Deployment, the ServiceAccount and the Service.
const NAME: &str = "headway";

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    target: Target,
    /// Apply the manifests, and remove what an earlier --apply made and these lack. An existing CRD or namespace is
    /// left as it is
    #[arg(long)]
    apply: bool,
    /// The image, which you build from the Dockerfile [default: headway:<version>]
    #[arg(long, value_name = "REFERENCE")]
    image: Option<String>,
    /// How many Pods to run [default: 1]
    #[arg(long, value_name = "N")]
    replicas: Option<u16>,
    /// Give Headway no cluster-wide rights, so that it deploys only to its own namespace and to other clusters
    #[arg(long)]
    namespaced: bool,
    /// Further namespaces that it may then deploy to, with commas between; they must exist
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = namespace_name)]
    deploy_to: Vec<String>,
    /// A file of the Helm chart's values; may be repeated, and the flags win
    #[arg(long, short = 'f', value_name = "FILE")]
    values: Vec<PathBuf>,
    /// Leave out the namespace and the CRDs, for a cluster that has them, as from Argo CD
    #[arg(long)]
    existing: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Point Argo CD's Services for the API and the metrics at Headway, so that Ingresses and monitors keep working
    TakeServices(Target),
    /// Point those Services back at Argo CD
    ReturnServices(Target),
}

#[derive(clap::Args)]
struct Target {
    /// The cluster to use [default: $KUBECONFIG, else the Pod's service account, else ~/.kube/config]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The context of the kubeconfig [default: the current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// Where Headway runs: Argo CD's namespace, if it is to take over
    #[arg(long, short, default_value = DEFAULT_NAMESPACE, value_parser = namespace_name)]
    namespace: String,
}

impl Target {
    async fn connect(&self) -> anyhow::Result<Api> {
        Ok(headway_cluster::connect_to(&kubeconfigs(self.kubeconfig.clone()), self.context.as_deref()).await?.0)
    }
}

pub fn namespace_name(text: &str) -> Result<String, &'static str> {
    let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    let is_valid = (1..=63).contains(&text.len()) && text.bytes().all(is_allowed) && text.trim_matches('-') == text;
    is_valid.then(|| text.to_owned()).ok_or("a namespace has up to 63 small letters, digits and inner hyphens")
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    match &args.command {
        Some(Command::TakeServices(target)) => services::take(&target.connect().await?, &target.namespace).await?,
        Some(Command::ReturnServices(target)) => {
            services::give_back(&target.connect().await?, &target.namespace).await?;
        }
        None => return install(&args).await,
    }
    Ok(ExitCode::SUCCESS)
}

async fn install(args: &Args) -> anyhow::Result<ExitCode> {
    let (namespace, values) = (&args.target.namespace, args.values()?);
    let objects = chart::render(namespace, &values)?;
    let mut prerequisites = Vec::new();
    // Whoever installs for some namespaces may have no right to apply these.
    if !args.existing && (args.apply || values["namespaced"] != true) {
        prerequisites.push(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}));
        prerequisites.extend(crds::definitions().into_iter().filter(|_| values["crds"]["install"] == true));
    }
    if values["image"].as_str().is_none_or(str::is_empty) {
        eprintln!("note: no image is published; build the Dockerfile, push the result and name it with --image");
    }
    if args.apply {
        apply::apply(&args.target.connect().await?, namespace, &prerequisites, objects).await?;
        return Ok(ExitCode::SUCCESS);
    }
    if args.target.kubeconfig.is_some() || args.target.context.is_some() {
        prerequisites = apply::missing(&args.target.connect().await?, prerequisites).await?;
    } else if !prerequisites.is_empty() {
        eprintln!(
            "note: this would replace a namespace and CRDs that exist; beside Argo CD, add --existing or --apply"
        );
    }
    let documents: Vec<_> = prerequisites.iter().chain(&objects).map(yaml::to_string).collect();
    crate::print(&documents.join("---\n"))
}

impl Args {
    fn values(&self) -> anyhow::Result<Value> {
        let mut values = values::defaults()?;
        for file in &self.values {
            values::add_file(&mut values, file).with_context(|| format!("cannot use {}", file.display()))?;
        }
        let flags = [
            ("image", json!(self.image)),
            ("replicas", json!(self.replicas)),
            ("namespaced", json!(self.namespaced.then_some(true))),
            ("namespaces", json!(Some(&self.deploy_to).filter(|list| !list.is_empty()))),
        ];
        flags.into_iter().filter(|(_, value)| !value.is_null()).for_each(|(key, value)| values[key] = value);
        let is_moot = !self.deploy_to.is_empty() && values["namespaced"] != true;
        anyhow::ensure!(!is_moot, "--deploy-to limits nothing without --namespaced; give both or neither");
        Ok(values)
    }
}
