//! Acts on the live resources of an Application.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::{OneApp, show};
use crate::api::{Client, Route};
use crate::fields::Fields;
use crate::output::{Format, table};

#[derive(clap::Args)]
pub struct Choice {
    #[command(flatten)]
    app: OneApp,
    /// The API group of the resource
    #[arg(long)]
    group: Option<String>,
    /// The kind of the resource
    #[arg(long)]
    pub kind: Option<String>,
    /// The namespace of the resource
    #[arg(long)]
    namespace: Option<String>,
    /// The name of the resource
    #[arg(long)]
    pub resource_name: Option<String>,
    /// Fail unless the Application is in this project
    #[arg(long)]
    project: Option<String>,
}

#[derive(clap::Args)]
pub struct Targets {
    #[command(flatten)]
    choice: Choice,
    /// Act on every resource that matches, if there are several
    #[arg(long)]
    all: bool,
}

#[derive(clap::Subcommand)]
pub enum Actions {
    /// List the actions that resources offer
    List {
        #[command(flatten)]
        choice: Choice,
        /// The format of the output
        #[arg(long, short, default_value = "wide", alias = "output")]
        out: Format,
    },
    /// Run an action
    Run {
        #[command(flatten)]
        targets: Targets,
        /// Such as `restart`
        action: String,
    },
}

#[derive(clap::Args)]
#[group(id = "patch_flags")]
pub struct Patch {
    #[command(flatten)]
    targets: Targets,
    /// The patch, as JSON
    #[arg(long)]
    patch: String,
    /// The media type of the patch
    #[arg(long, default_value = "application/merge-patch+json")]
    patch_type: String,
}

#[derive(clap::Args)]
pub struct Delete {
    #[command(flatten)]
    targets: Targets,
    /// Delete with no grace period
    #[arg(long)]
    force: bool,
    /// Leave what the resource owns
    #[arg(long)]
    orphan: bool,
}

impl Choice {
    fn route(&self) -> Route {
        self.app.id().route().with_all("project", &self.project)
    }

    /// With those that the Application's own resources own.
    pub async fn matching(&self, client: &Client) -> Result<Vec<Value>> {
        let tree = client.get(self.route().join("resource-tree")).await?;
        let namespace = self.namespace.clone().filter(|namespace| !namespace.is_empty());
        let wanted = [&self.group, &self.kind, &namespace, &self.resource_name];
        let matches = |node: &&Value| {
            node.has("uid")
                && wanted.iter().zip(show::key(node)).all(|(wanted, part)| wanted.as_ref().is_none_or(|it| *it == part))
        };
        Ok(tree.list("nodes").iter().filter(matches).cloned().collect())
    }

    /// What the Application manages itself, unless a name is given: then also what those own.
    async fn nodes(&self, client: &Client) -> Result<Vec<Value>> {
        let mut nodes = self.matching(client).await?;
        nodes.retain(|node| self.resource_name.is_some() || node.list("parentRefs").is_empty());
        ensure!(!nodes.is_empty(), "no live resource matches; `headway app resources {}` lists them", self.app.appname);
        Ok(nodes)
    }

    pub fn route_of(&self, node: &Value) -> Route {
        let route = self.route().join("resource").with("resourceName", node.text("name"));
        ["group", "version", "kind", "namespace"].iter().fold(route, |route, key| route.with(key, node.text(key)))
    }
}

impl Targets {
    async fn nodes(&self, client: &Client) -> Result<Vec<Value>> {
        ensure!(self.choice.kind.is_some(), "say which kind of resource with --kind");
        let nodes = self.choice.nodes(client).await?;
        ensure!(self.all || nodes.len() == 1, "{} resources match; pass --resource-name, or --all", nodes.len());
        Ok(nodes)
    }
}

pub async fn actions(command: Actions, client: &Client) -> Result<()> {
    match command {
        Actions::List { choice, out } => {
            let mut offered = Vec::new();
            for node in choice.nodes(client).await? {
                let [group, kind, _, name] = show::key(&node);
                for action in client.get(choice.route_of(&node).join("actions")).await?.list("actions") {
                    let (action, disabled) = (action.text("name"), action.flag("disabled"));
                    offered.push(
                        json!({"Group": group, "Kind": kind, "Name": name, "Action": action, "Disabled": disabled}),
                    );
                }
            }
            let row = |it: &Value| {
                row![it.text("Group"), it.text("Kind"), it.text("Name"), it.text("Action"), it.flag("Disabled")]
            };
            out.print(&json!(offered), || table("GROUP,KIND,NAME,ACTION,DISABLED", offered.iter().map(row)));
        }
        Actions::Run { targets, action } => {
            let id = targets.choice.app.id();
            for node in targets.nodes(client).await? {
                let mut request = json!({"appNamespace": id.namespace, "resourceName": node["name"], "action": action});
                ["group", "version", "kind", "namespace"].iter().for_each(|key| request.set(key, node.text(key)));
                request.set_some("project", targets.choice.project.as_deref());
                client.post(id.bare_route().join("resource").join("actions").join("v2"), &request).await?;
            }
        }
    }
    Ok(())
}

pub async fn patch(Patch { targets, patch, patch_type }: Patch, client: &Client) -> Result<()> {
    for node in targets.nodes(client).await? {
        client.post(targets.choice.route_of(&node).with("patchType", &patch_type), &json!(patch)).await?;
        note!("Resource '{}' patched", node.text("name"));
    }
    Ok(())
}

pub async fn delete(Delete { targets, force, orphan }: Delete, client: &Client) -> Result<()> {
    for node in targets.nodes(client).await? {
        client.confirm(&format!("Delete {} {}", node.text("kind"), node.text("name")))?;
        client.delete(targets.choice.route_of(&node).with("force", force).with("orphan", orphan)).await?;
        note!("Resource '{}' deleted", node.text("name"));
    }
    Ok(())
}
