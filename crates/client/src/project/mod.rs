//! `headway proj`.

mod role;
mod rules;
mod show;
mod windows;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use crate::api::{Client, Refusal};
use crate::fields::{Fields, either};
use crate::output::{Listed, Shown};
use crate::{input, spelling};

const ATTEMPTS: usize = 10;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Create a project, from flags or a file
    Create {
        #[arg(required_unless_present = "file")]
        project: Option<String>,
        /// A file or URL of AppProjects; `-` is standard input
        #[arg(long, short)]
        file: Option<String>,
        /// Change the project if it exists and differs
        #[arg(long)]
        upsert: bool,
        #[command(flatten)]
        settings: Settings,
    },
    /// List the projects
    List(Listed),
    /// Show a project
    Get {
        project: String,
        #[command(flatten)]
        shown: Shown,
    },
    /// Change a project; a list that is given replaces the one it has
    Set {
        project: String,
        #[command(flatten)]
        settings: Settings,
    },
    /// Change the spec in $EDITOR
    Edit { project: String },
    /// Delete projects that have no Applications
    Delete {
        #[arg(required = true, value_name = "PROJECT")]
        projects: Vec<String>,
    },
    /// Manage roles and their tokens
    #[command(subcommand)]
    Role(role::Command),
    /// Manage sync windows
    #[command(subcommand)]
    Windows(windows::Command),
    #[command(flatten)]
    Rule(rules::Command),
}

#[derive(clap::Args)]
pub struct Settings {
    /// What the project is for
    #[arg(long)]
    description: Option<String>,
    /// Where it may deploy; may be repeated
    #[arg(long, short, value_name = "SERVER,NAMESPACE", value_parser = |text: &str| entry(text, ',', &["server", "namespace"], 2))]
    dest: Vec<Value>,
    /// A repository that it may deploy from; may be repeated
    #[arg(long, short, value_name = "URL")]
    src: Vec<String>,
    /// The keys that commits must be signed with
    #[arg(long, value_delimiter = ',', value_name = "IDS")]
    signature_keys: Vec<String>,
    /// The namespaces that may hold its Applications
    #[arg(long, value_delimiter = ',', value_name = "NAMESPACES")]
    source_namespaces: Vec<String>,
    /// Look for resources that belong to no Application
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    orphaned_resources: Option<bool>,
    /// Warn of them
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    orphaned_resources_warn: Option<bool>,
    /// A kind without namespaces that it may deploy
    #[arg(long, value_name = "GROUP/KIND", value_parser = kind)]
    allow_cluster_resource: Vec<Value>,
    /// A kind without namespaces that it may not deploy
    #[arg(long, value_name = "GROUP/KIND", value_parser = kind)]
    deny_cluster_resource: Vec<Value>,
    /// A namespaced kind that it may deploy
    #[arg(long, value_name = "GROUP/KIND", value_parser = kind)]
    allow_namespaced_resource: Vec<Value>,
    /// A namespaced kind that it may not deploy
    #[arg(long, value_name = "GROUP/KIND", value_parser = kind)]
    deny_namespaced_resource: Vec<Value>,
    /// The service account that syncs to a destination
    #[arg(long, value_name = "SERVER,NAMESPACE,ACCOUNT")]
    #[arg(value_parser = |text: &str| entry(text, ',', &["server", "namespace", "defaultServiceAccount"], 3))]
    dest_service_accounts: Vec<Value>,
}

/// The parts of `text` under these keys, of which the first `needed` must be there.
fn entry(text: &str, separator: char, keys: &[&str], needed: usize) -> Result<Value> {
    let parts: Vec<_> = text.split(separator).collect();
    ensure!((needed..=keys.len()).contains(&parts.len()), "write {needed} parts with `{separator}` between them");
    Ok(keys.iter().copied().zip(parts).collect())
}

fn kind(text: &str) -> Result<Value> {
    entry(text, '/', &["group", "kind", "name"], 2)
}

impl Settings {
    fn apply(&self, project: &mut Value) {
        let spec = project.at_mut("spec");
        spec.set_some("description", self.description.as_deref());
        for (path, items) in [
            ("destinations", json!(self.dest)),
            ("sourceRepos", json!(self.src)),
            ("signatureKeys", self.signature_keys.iter().map(|id| json!({"keyID": id})).collect()),
            ("sourceNamespaces", json!(self.source_namespaces)),
            ("clusterResourceWhitelist", json!(self.allow_cluster_resource)),
            ("clusterResourceBlacklist", json!(self.deny_cluster_resource)),
            ("namespaceResourceWhitelist", json!(self.allow_namespaced_resource)),
            ("namespaceResourceBlacklist", json!(self.deny_namespaced_resource)),
            ("destinationServiceAccounts", json!(self.dest_service_accounts)),
        ] {
            spec.set_some(path, Some(items).filter(|items| !items.list("").is_empty()));
        }
        match self.orphaned_resources {
            Some(false) => spec.unset("orphanedResources"),
            Some(true) if !spec.has("orphanedResources") => spec.set("orphanedResources", json!({})),
            _ => {}
        }
        spec.set_some("orphanedResources.warn", self.orphaned_resources_warn);
    }
}

/// Starts again if someone else changes the project in between.
async fn change<T>(name: &str, client: &Client, edit: impl Fn(&mut Value) -> Result<T>) -> Result<T> {
    for _ in 0..ATTEMPTS {
        let mut project = client.get(route!("projects", name)).await?;
        let outcome = edit(&mut project)?;
        match client.put(route!("projects", name), &json!({"project": project})).await {
            Err(error) if Refusal::status_of(&error) == Some(409) => {}
            result => return result.and(Ok(outcome)),
        }
    }
    bail!("the project {name} keeps changing, so nothing was stored; try again")
}

pub async fn run(command: Command, client: &Client) -> Result<()> {
    match command {
        Command::Create { project: name, file, upsert, settings } => {
            let projects = match file {
                Some(file) => input::objects(&file, "AppProject").await?,
                None => vec![json!({"metadata": {"name": name}, "spec": {}})],
            };
            for mut project in projects {
                let written = either(project.text("metadata.name"), name.as_deref().unwrap_or_default()).to_owned();
                ensure!(!written.is_empty(), "the file's project has no `metadata.name`; name it after `create`");
                project.set("metadata.name", written.as_str());
                ensure!(name.as_ref().is_none_or(|name| *name == written), "the file's project is {written}");
                settings.apply(&mut project);
                let created = client.post(route!("projects"), &json!({"project": project, "upsert": upsert})).await;
                created.with_context(|| format!("cannot create {written}"))?;
            }
        }
        Command::List(Listed { output }) => {
            output.print(&client.items(route!("projects")).await?, show::HEADER, 0, show::row);
        }
        Command::Get { project, shown } => {
            let detailed = client.get(route!("projects", project, "detailed")).await?;
            shown.output.print(&detailed["project"], || show::describe(&detailed));
        }
        Command::Set { project, settings } => {
            let edit = |project: &mut Value| {
                settings.apply(project);
                Ok(())
            };
            change(&project, client, edit).await?;
        }
        Command::Edit { project: name } => {
            let project = client.get(route!("projects", name)).await?;
            let store = async |spec: Value| {
                let request =
                    json!({"project": {"metadata": project["metadata"], "spec": spec, "status": project["status"]}});
                spelling::check("AppProject", &spec)?;
                client.put(route!("projects", name), &request).await.map(drop)
            };
            input::edit(&project["spec"], store).await?;
        }
        Command::Delete { projects } => {
            for name in projects {
                client.confirm(&format!("Delete {name}"))?;
                client.delete(route!("projects", name)).await?;
            }
        }
        Command::Role(command) => role::run(command, client).await?,
        Command::Windows(command) => windows::run(command, client).await?,
        Command::Rule(command) => rules::run(command, client).await?,
    }
    Ok(())
}
