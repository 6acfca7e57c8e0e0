//! `headway cluster`.

use anyhow::Result;
use serde_json::{Value, json};

use crate::api::Route;
use crate::fields::Fields;
use crate::output::{ListFormat, Listed, field};
use crate::{Access, Connection, Host, Kube, input};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add the cluster of a kubeconfig's context, and make a service account in it
    Add(Box<Add>),
    /// List the clusters
    List(Listed),
    /// Show a cluster
    Get {
        /// Its URL or its name
        cluster: String,
        /// The format of the output
        #[arg(long, short, default_value = "yaml")]
        output: ListFormat,
    },
    /// Change a cluster
    Set {
        /// Its URL or its name
        cluster: String,
        #[command(flatten)]
        details: Details,
    },
    /// Remove clusters from Headway; nothing in them is touched
    Rm {
        /// A URL or a name
        #[arg(required = true, value_name = "CLUSTER")]
        clusters: Vec<String>,
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
    },
}

#[derive(clap::Args)]
pub struct Details {
    /// What to call the cluster
    #[arg(long)]
    name: Option<String>,
    /// Manage only this namespace; may be repeated, and `*` is all of them
    #[arg(long)]
    namespace: Vec<String>,
    /// A label; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = input::pair)]
    label: Vec<(String, String)>,
    /// An annotation; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = input::pair)]
    annotation: Vec<(String, String)>,
}

impl Details {
    fn namespaces(&self) -> &[String] {
        if self.namespace.iter().any(|name| name == "*") { &[] } else { &self.namespace }
    }

    /// Only the fields that were given.
    fn to_value(&self) -> Value {
        let namespaces = (!self.namespace.is_empty()).then(|| self.namespaces());
        let (labels, annotations) = (input::map(&self.label), input::map(&self.annotation));
        json!({"name": self.name, "namespaces": namespaces, "labels": labels, "annotations": annotations})
            .without_nulls()
    }
}

#[derive(clap::Args)]
pub struct Add {
    /// The context of --kubeconfig that reaches the cluster
    context: String,
    #[command(flatten)]
    details: Details,
    /// Also manage what has no namespace, in spite of --namespace
    #[arg(long)]
    cluster_resources: bool,
    /// Let only this project use it
    #[arg(long)]
    project: Option<String>,
    /// It is the cluster that Headway runs in
    #[arg(long)]
    in_cluster: bool,
    /// Where its address comes from: the kubeconfig, or `internal` for --in-cluster
    #[arg(long, value_parser = ["kubeconfig", "internal"])]
    cluster_endpoint: Option<String>,
    /// Use this service account, in place of making argocd-manager
    #[arg(long, value_name = "NAME")]
    service_account: Option<String>,
    /// The namespace of the service account
    #[arg(long, default_value = "kube-system", value_name = "NAMESPACE")]
    system_namespace: String,
    /// Log in to this EKS cluster with the credentials of AWS
    #[arg(long, value_name = "NAME", conflicts_with_all = ["exec_command", "service_account"])]
    aws_cluster_name: Option<String>,
    /// The role to assume for that
    #[arg(long, value_name = "ARN", requires = "aws_cluster_name")]
    aws_role_arn: Option<String>,
    /// The profile to use for that
    #[arg(long, value_name = "NAME", requires = "aws_cluster_name")]
    aws_profile: Option<String>,
    /// Let the server run this program for credentials
    #[arg(long, value_name = "PROGRAM", conflicts_with = "service_account")]
    exec_command: Option<String>,
    /// An argument for it; may be repeated
    #[arg(long, value_name = "WORD", allow_hyphen_values = true, requires = "exec_command")]
    exec_command_args: Vec<String>,
    /// Variables for it
    #[arg(long, value_name = "KEY=VALUE", value_delimiter = ',', value_parser = input::pair, requires = "exec_command")]
    exec_command_env: Vec<(String, String)>,
    /// The version of ExecCredential that it speaks
    #[arg(long, value_name = "VERSION", requires = "exec_command")]
    exec_command_api_version: Option<String>,
    /// What to say if it is missing
    #[arg(long, value_name = "TEXT", requires = "exec_command")]
    exec_command_install_hint: Option<String>,
    /// Reach the cluster through this proxy
    #[arg(long, value_name = "URL")]
    proxy_url: Option<String>,
    /// Do not ask the cluster to compress its replies
    #[arg(long)]
    disable_compression: bool,
    #[arg(long, hide = true, allow_negative_numbers = true)]
    shard: Option<i64>,
    /// Replace one that exists and differs
    #[arg(long)]
    upsert: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

impl Add {
    async fn request(&self, kube: &Kube, host: &dyn Host) -> Result<Value> {
        let namespace = &self.system_namespace;
        let access = match &self.service_account {
            _ if self.aws_cluster_name.is_some() || self.exec_command.is_some() => Access::Given,
            Some(name) => Access::ExistingAccount { namespace, name },
            None => {
                let namespaces = if self.cluster_resources { &[] } else { self.details.namespaces() };
                if !self.yes && input::is_attended() {
                    let scope =
                        if namespaces.is_empty() { "the whole cluster".to_owned() } else { namespaces.join(", ") };
                    input::insist(&format!(
                        "Make the service account argocd-manager in {}, with every right in {scope}",
                        self.context
                    ))?;
                }
                Access::NewAccount { namespace, namespaces }
            }
        };
        let found = host.enrol(&Kube { kube_context: Some(self.context.clone()), ..kube.clone() }, access).await?;
        let is_own = self.in_cluster || self.cluster_endpoint.as_deref() == Some("internal");
        let mut cluster = self.details.to_value();
        cluster.set("name", self.details.name.as_deref().unwrap_or(&self.context));
        cluster.set("server", if is_own { "https://kubernetes.default.svc" } else { found.text("server") });
        cluster.set("config", found["config"].clone());
        cluster.set("clusterResources", self.cluster_resources);
        cluster.set("project", self.project.as_deref());
        cluster.set("shard", self.shard.filter(|shard| *shard >= 0));
        cluster.set_some("config.proxyUrl", self.proxy_url.as_deref());
        cluster.set("config.disableCompression", self.disable_compression);
        let aws = |name| json!({"clusterName": name, "roleARN": self.aws_role_arn, "profile": self.aws_profile});
        cluster.set("config.awsAuthConfig", self.aws_cluster_name.as_ref().map(aws));
        let exec = |command| {
            json!({
                "command": command,
                "args": self.exec_command_args,
                "env": input::map(&self.exec_command_env),
                "apiVersion": self.exec_command_api_version,
                "installHint": self.exec_command_install_hint,
            })
        };
        cluster.set("config.execProviderConfig", self.exec_command.as_ref().map(exec));
        Ok(cluster.without_nulls())
    }
}

fn route_of(cluster: &str) -> Route {
    route!("clusters", cluster).with("id.type", if cluster.contains("://") { "" } else { "name" })
}

pub async fn run(command: Command, connection: &Connection, host: &dyn Host) -> Result<()> {
    let client = connection.open(host).await?;
    match command {
        Command::Add(add) => {
            // Nothing is made in the cluster for a login that has expired.
            client.get(route!("clusters")).await?;
            let request = add.request(&connection.kube, host).await?;
            let added = client.post(route!("clusters").with("upsert", add.upsert), &request).await?;
            say!("Cluster '{}' added", added.text("server"));
        }
        Command::List(Listed { output }) => {
            let row = |cluster: &Value| {
                let server = match cluster.list("namespaces").len() {
                    count @ 1.. if output == ListFormat::Wide => {
                        format!("{} ({count} namespaces)", cluster.text("server"))
                    }
                    _ => cluster.text("server").to_owned(),
                };
                let rest = [
                    "name",
                    "info.serverVersion",
                    "info.connectionState.status",
                    "info.connectionState.message",
                    "project",
                ];
                std::iter::once(server).chain(rest.map(|path| cluster.text(path).to_owned())).collect()
            };
            output.print(
                &client.items(route!("clusters")).await?,
                "SERVER,NAME,VERSION,STATUS,MESSAGE,PROJECT",
                0,
                row,
            );
        }
        Command::Get { cluster, output } => {
            let cluster = client.get(route_of(&cluster)).await?;
            output.print_one(&cluster, cluster.text("server"), || {
                field("Server URL:", cluster.text("server"));
                field("Server Name:", cluster.text("name"));
                field("Server Version:", cluster.text("info.serverVersion"));
                field("Namespaces:", crate::fields::either(&cluster.texts("namespaces").join(", "), "all namespaces"));
            });
        }
        Command::Set { cluster, details } => {
            let changes = details.to_value();
            let fields: Vec<_> = changes.as_object().into_iter().flat_map(|fields| fields.keys()).collect();
            anyhow::ensure!(!fields.is_empty(), "say what to change: --name, --namespace, --label or --annotation");
            client.put(route_of(&cluster).with_all("updatedFields", fields), &changes).await?;
            say!("Cluster '{cluster}' updated.");
        }
        Command::Rm { clusters, yes } => {
            if !yes && input::is_attended() {
                input::insist(&format!("Remove {}", clusters.join(", ")))?;
            }
            for cluster in clusters {
                client.delete(route_of(&cluster)).await?;
                say!("Cluster '{cluster}' removed");
            }
        }
    }
    Ok(())
}
