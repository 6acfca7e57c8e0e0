//! Adds one entry to a list of a project, or removes one.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::api::Client;
use crate::fields::Fields;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Allow a repository
    AddSource { project: String, url: String },
    /// Remove an allowed repository
    RemoveSource { project: String, url: String },
    /// Allow a destination
    AddDestination {
        project: String,
        server: String,
        namespace: String,
        /// SERVER is the cluster's name
        #[arg(long)]
        name: bool,
    },
    /// Remove an allowed destination
    RemoveDestination { project: String, server: String, namespace: String },
    /// Let a namespace hold Applications of the project
    AddSourceNamespace { project: String, namespace: String },
    /// Remove such a namespace
    RemoveSourceNamespace { project: String, namespace: String },
    /// Accept commits that are signed with a key
    AddSignatureKey { project: String, key_id: String },
    /// Remove such a key
    RemoveSignatureKey { project: String, key_id: String },
    /// Do not count a resource as an orphan
    AddOrphanedIgnore(Orphan),
    /// Count it again
    RemoveOrphanedIgnore(Orphan),
    /// Sync to a destination as a service account
    AddDestinationServiceAccount(Account),
    /// Remove such a service account
    RemoveDestinationServiceAccount(Account),
    /// Allow a kind that has no namespaces
    AllowClusterResource(Kind),
    /// Deny a kind that has no namespaces
    DenyClusterResource(Kind),
    /// Allow a namespaced kind
    AllowNamespaceResource(Kind),
    /// Deny a namespaced kind
    DenyNamespaceResource(Kind),
}

#[derive(clap::Args)]
pub struct Orphan {
    project: String,
    group: String,
    kind: String,
    /// Only those whose name matches this glob
    #[arg(long)]
    name: Option<String>,
}

#[derive(clap::Args)]
pub struct Account {
    project: String,
    server: String,
    namespace: String,
    service_account: String,
    /// Where the service account is [default: the destination's namespace]
    #[arg(long, value_name = "NAMESPACE")]
    service_account_namespace: Option<String>,
}

#[derive(clap::Args)]
pub struct Kind {
    project: String,
    group: String,
    kind: String,
    /// Only those whose name matches this glob
    name: Option<String>,
    /// Which list to change [default: `allow` for kinds without namespaces, else `deny`]
    #[arg(long, short, value_parser = ["allow", "deny", "white", "black"])]
    list: Option<String>,
}

/// The project, the list, the entry, and whether to add it.
type Edit = (String, String, Value, bool);

impl Orphan {
    fn edit(self, adds: bool) -> Edit {
        let entry = json!({"group": self.group, "kind": self.kind, "name": self.name});
        (self.project, "orphanedResources.ignore".into(), entry, adds)
    }
}

impl Account {
    fn edit(self, adds: bool) -> Edit {
        let prefix = self.service_account_namespace.map(|namespace| namespace + ":").unwrap_or_default();
        let account = prefix + &self.service_account;
        let entry = json!({"server": self.server, "namespace": self.namespace, "defaultServiceAccount": account});
        (self.project, "destinationServiceAccounts".into(), entry, adds)
    }
}

impl Kind {
    fn edit(self, scope: &str, allows: bool) -> Edit {
        let is_allow_list = self.list.map_or(scope == "cluster", |list| matches!(&*list, "allow" | "white"));
        let list = format!("{scope}Resource{}", if is_allow_list { "Whitelist" } else { "Blacklist" });
        (
            self.project,
            list,
            json!({"group": self.group, "kind": self.kind, "name": self.name}),
            allows == is_allow_list,
        )
    }
}

impl Command {
    fn edit(self) -> Edit {
        use Command::*;
        match self {
            AddSource { project, url } => (project, "sourceRepos".into(), json!(url), true),
            RemoveSource { project, url } => (project, "sourceRepos".into(), json!(url), false),
            AddDestination { project, server, namespace, name } => {
                let entry = json!({if name { "name" } else { "server" }: server, "namespace": namespace});
                (project, "destinations".into(), entry, true)
            }
            RemoveDestination { project, server, namespace } => {
                let key = if server.contains("://") || server == "*" { "server" } else { "name" };
                (project, "destinations".into(), json!({key: server, "namespace": namespace}), false)
            }
            AddSourceNamespace { project, namespace } => (project, "sourceNamespaces".into(), json!(namespace), true),
            RemoveSourceNamespace { project, namespace } => {
                (project, "sourceNamespaces".into(), json!(namespace), false)
            }
            AddSignatureKey { project, key_id } => (project, "signatureKeys".into(), json!({"keyID": key_id}), true),
            RemoveSignatureKey { project, key_id } => {
                (project, "signatureKeys".into(), json!({"keyID": key_id}), false)
            }
            AddOrphanedIgnore(orphan) => orphan.edit(true),
            RemoveOrphanedIgnore(orphan) => orphan.edit(false),
            AddDestinationServiceAccount(account) => account.edit(true),
            RemoveDestinationServiceAccount(account) => account.edit(false),
            AllowClusterResource(kind) => kind.edit("cluster", true),
            DenyClusterResource(kind) => kind.edit("cluster", false),
            AllowNamespaceResource(kind) => kind.edit("namespace", true),
            DenyNamespaceResource(kind) => kind.edit("namespace", false),
        }
    }
}

pub async fn run(command: Command, client: &Client) -> Result<()> {
    let (name, list, entry, adds) = command.edit();
    let (path, stored) = (format!("spec.{list}"), entry.clone().without_nulls());
    // A field that is empty may as well be missing.
    let is_same = |known: &Value| match &entry {
        Value::Object(fields) => fields.keys().all(|key| known.text(key) == entry.text(key)),
        _ => *known == entry,
    };
    let edit = |project: &mut Value| {
        if adds {
            project.put(&path, stored.clone(), is_same);
            return Ok(());
        }
        let is_removed = project.exclude(&path, is_same);
        // An empty list of allowed namespaced kinds allows them all.
        let would_open_up = is_removed && list == "namespaceResourceWhitelist" && !project.has(&path);
        ensure!(!would_open_up, "without its last entry, `{list}` would allow every kind; use --list deny");
        if !is_removed {
            note!("warning: nothing has changed, since `{list}` of {name} has no entry {stored}");
        }
        Ok(())
    };
    super::change(&name, client, edit).await
}
