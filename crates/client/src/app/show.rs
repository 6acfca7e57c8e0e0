//! How an Application is printed.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use jiff::Timestamp;
use serde_json::Value;

use super::AppId;
use crate::api::Client;
use crate::fields::{Fields, either, qualified_name};
use crate::output::{self, Format, abbreviated, field, table};

const MAX_TREE_DEPTH: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum View {
    Wide,
    Json,
    Yaml,
    Tree,
    #[value(name = "tree=detailed")]
    DetailedTree,
}

impl View {
    pub fn format(self) -> Format {
        match self {
            Self::Json => Format::Json,
            Self::Yaml => Format::Yaml,
            _ => Format::Wide,
        }
    }
}

pub fn sources(spec: &Value) -> &[Value] {
    match spec.list("sources") {
        [] if spec.has("source") => std::slice::from_ref(&spec["source"]),
        sources => sources,
    }
}

pub fn first_source(spec: &Value) -> &Value {
    sources(spec).first().unwrap_or(&Value::Null)
}

pub fn cluster(spec: &Value) -> &str {
    either(spec.text("destination.server"), spec.text("destination.name"))
}

/// One of `names`, which are for: manual, automated, automated with pruning.
pub fn policy(spec: &Value, names: [&'static str; 3]) -> &'static str {
    let ([manual, automated, pruning], policy) = (names, spec.at("syncPolicy.automated"));
    match (policy.is_null() || policy["enabled"] == false, policy.flag("prune")) {
        (true, _) => manual,
        (false, false) => automated,
        (false, true) => pruning,
    }
}

pub const LIST_HEADER: &str = "NAME,CLUSTER,NAMESPACE,PROJECT,STATUS,HEALTH,SYNCPOLICY,CONDITIONS,REPO,PATH,TARGET";

pub fn list_row(app: &Value) -> Vec<String> {
    let (spec, source) = (&app["spec"], first_source(&app["spec"]));
    let mut counts = BTreeMap::new();
    app.list("status.conditions").iter().for_each(|it| *counts.entry(it.text("type")).or_insert(0) += 1);
    let counted = |(kind, count): (&str, usize)| if count > 1 { format!("{kind}({count})") } else { kind.to_owned() };
    row![
        qualified_name(app),
        cluster(spec),
        spec.text("destination.namespace"),
        either(spec.text("project"), "default"),
        app.text("status.sync.status"),
        app.text("status.health.status"),
        policy(spec, ["Manual", "Auto", "Auto-Prune"]),
        either(&counts.into_iter().map(counted).collect::<Vec<_>>().join(","), "<none>"),
        source.text("repoURL"),
        source.text("path"),
        source.text("targetRevision"),
    ]
}

pub fn heading(object: &Value, spec: &Value) {
    field("Name:", qualified_name(object));
    field("Project:", either(spec.text("project"), "default"));
    field("Server:", cluster(spec));
    field("Namespace:", spec.text("destination.namespace"));
}

pub fn source_details(spec: &Value) {
    say!("{}", if spec.list("sources").is_empty() { "Source:" } else { "Sources:" });
    for source in sources(spec) {
        field("- Repo:", source.text("repoURL"));
        field("  Target:", source.text("targetRevision"));
        let optional = [
            ("  Path:", source.text("path")),
            ("  Ref:", source.text("ref")),
            ("  Helm Values:", &source.texts("helm.valueFiles").join(",")),
            ("  Name Prefix:", source.text("kustomize.namePrefix")),
        ];
        optional.iter().filter(|(_, value)| !value.is_empty()).for_each(|(label, value)| field(label, value));
    }
}

pub fn parameters(source: &Value) {
    if source.has("helm") {
        say!();
        table("NAME,VALUE", source.list("helm.parameters").iter().map(|it| row![it.text("name"), it.text("value")]));
    }
}

pub async fn summary(app: &Value, client: &Client) {
    let spec = &app["spec"];
    heading(app, spec);
    field(
        "URL:",
        client.url.as_ref().map(|url| format!("{url}/applications/{}", qualified_name(app))).unwrap_or_default(),
    );
    source_details(spec);
    // An Application whose project is missing has no windows, and is still worth showing.
    windows(&client.get(AppId::of(app).route().join("syncwindows")).await.unwrap_or_default());
    field("Sync Policy:", policy(spec, ["Manual", "Automated", "Automated (Prune)"]));
    let (target, revision) = (first_source(spec).text("targetRevision"), app.text("status.sync.revision"));
    let mut status = match app.text("status.sync.status") {
        "Synced" => format!("Synced to {target}"),
        "OutOfSync" => format!("OutOfSync from {target}"),
        other => other.to_owned(),
    };
    if !revision.is_empty() && (target.len() < 7 || !revision.starts_with(target)) && revision != target {
        status += &format!(" ({})", abbreviated(revision));
    }
    field("Sync Status:", status);
    field("Health Status:", app.text("status.health.status"));
    if let conditions @ [_, ..] = app.list("status.conditions") {
        say!();
        let row = |it: &Value| row![it.text("type"), it.text("message"), output::time(it.text("lastTransitionTime"))];
        table("CONDITION,MESSAGE,LAST TRANSITION", conditions.iter().map(row));
    }
}

fn windows(reply: &Value) {
    let has = |list, kind| reply.list(list).iter().any(|window| window.text("kind") == kind);
    let is_closed = has("activeWindows", "deny") || (has("assignedWindows", "allow") && !has("activeWindows", "allow"));
    let status = match (is_closed, reply.flag("canSync")) {
        _ if reply.is_null() => "Unknown",
        (false, _) => "Sync Allowed",
        (true, true) => "Manual Allowed",
        (true, false) => "Sync Denied",
    };
    field("SyncWindow:", status);
    if let assigned @ [_, ..] = reply.list("assignedWindows") {
        let describe = |window: &Value| ["kind", "schedule", "duration"].map(|key| window.text(key)).join(":");
        field("Assigned Windows:", assigned.iter().map(describe).collect::<Vec<_>>().join(","));
    }
}

fn seconds_between(start: &str, end: &str) -> i64 {
    let [start, end] = [start, end].map(|time| time.parse().unwrap_or_else(|_| Timestamp::now()));
    end.duration_since(start).as_secs().max(0)
}

pub fn operation(state: &Value) {
    if state.is_null() {
        return;
    }
    say!();
    if let result @ Value::Object(_) = &state["syncResult"] {
        field("Operation:", "Sync");
        field("Sync Revision:", either(&result.texts("revisions").join(", "), result.text("revision")));
    }
    field("Phase:", state.text("phase"));
    field("Start:", output::time(state.text("startedAt")));
    field("Finished:", output::time(state.text("finishedAt")));
    let duration = match seconds_between(state.text("startedAt"), state.text("finishedAt")) {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m{}s", seconds / 60, seconds % 60),
        seconds => format!("{}h{}m{}s", seconds / 3600, seconds / 60 % 60, seconds % 60),
    };
    field("Duration:", duration);
    if !state.text("message").is_empty() {
        field("Message:", state.text("message"));
    }
}

/// Group, kind, namespace and name.
pub type Key = [String; 4];

pub fn key(resource: &Value) -> Key {
    ["group", "kind", "namespace", "name"].map(|field| resource.text(field).to_owned())
}

/// What the status and the last operation say about one resource.
#[derive(Clone, Default, PartialEq)]
pub struct State {
    pub key: Key,
    pub status: String,
    pub health: String,
    pub hook: String,
    pub message: String,
}

impl State {
    pub fn row(&self) -> Vec<String> {
        self.key.iter().chain([&self.status, &self.health, &self.hook, &self.message]).cloned().collect()
    }
}

/// Those of the last operation in its order, then the rest.
pub fn states(app: &Value) -> Vec<State> {
    let mut compared: BTreeMap<_, _> = app.list("status.resources").iter().map(|it| (key(it), it)).collect();
    let state = |key: Key, result: &Value, compared: &Value| {
        let hook = result.text("hookType");
        let (status, hook) = match (hook, compared.is_null()) {
            ("", false) => (compared.text("status"), ""),
            ("", true) => (either(result.text("hookPhase"), result.text("status")), ""),
            _ => (result.text("hookPhase"), hook),
        };
        let health = if compared.is_null() { result.text("status") } else { compared.text("health.status") };
        let trouble = if health == "Healthy" { "" } else { compared.text("health.message") };
        let message = either(trouble, result.text("message"));
        State { key, status: status.into(), health: health.into(), hook: hook.into(), message: message.into() }
    };
    let mut states = Vec::new();
    for result in app.list("status.operationState.syncResult.resources") {
        states.push(state(key(result), result, compared.remove(&key(result)).unwrap_or(&Value::Null)));
    }
    states.extend(compared.into_iter().map(|(key, compared)| state(key, &Value::Null, compared)));
    states
}

pub async fn resources(app: &Value, view: View, client: &Client) -> Result<()> {
    let states = states(app);
    if states.is_empty() {
        return Ok(());
    }
    say!();
    if view == View::Wide {
        table("GROUP,KIND,NAMESPACE,NAME,STATUS,HEALTH,HOOK,MESSAGE", states.iter().map(State::row));
        return Ok(());
    }
    let tree = client.get(AppId::of(app).route().join("resource-tree")).await?;
    let (states, unlisted): (BTreeMap<_, _>, _) = (states.iter().map(|it| (&it.key, it)).collect(), State::default());
    let rows = branches(tree.list("nodes")).into_iter().map(|(prefix, node)| {
        let state = states.get(&key(node)).copied().unwrap_or(&unlisted);
        let name = format!("{prefix}{}/{}", node.text("kind"), node.text("name"));
        let health = either(node.text("health.status"), &state.health);
        match view {
            View::Tree => row![name, state.status, health, state.message],
            _ => row![name, state.status, health, age(node), state.message, node.text("health.message")],
        }
    });
    let header = if view == View::Tree { "MESSAGE" } else { "AGE,MESSAGE,REASON" };
    table(&format!("KIND/NAME,STATUS,HEALTH,{header}"), rows);
    Ok(())
}

pub fn age(node: &Value) -> String {
    match seconds_between(node.text("createdAt"), "") {
        _ if !node.has("createdAt") => "<unknown>".to_owned(),
        seconds @ ..120 => format!("{seconds}s"),
        seconds @ ..10_800 => format!("{}m", seconds / 60),
        seconds @ ..172_800 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

/// Each node once, below its first parent, with the lines that lead to it.
pub fn branches(nodes: &[Value]) -> Vec<(String, &Value)> {
    let known: BTreeSet<_> = nodes.iter().map(key).collect();
    let mut children: BTreeMap<Option<Key>, Vec<&Value>> = BTreeMap::new();
    for node in nodes {
        let parent = node.list("parentRefs").iter().map(key).find(|parent| known.contains(parent));
        children.entry(parent).or_default().push(node);
    }
    let roots = children.remove(&None).unwrap_or_default();
    let mut pending: Vec<_> = roots.into_iter().rev().map(|node| (String::new(), node)).collect();
    let mut lines = Vec::new();
    while let Some((prefix, node)) = pending.pop() {
        let stem: String = prefix.replace("├─", "│ ").replace("└─", "  ").chars().take(2 * MAX_TREE_DEPTH).collect();
        for (index, child) in children.remove(&Some(key(node))).into_iter().flatten().rev().enumerate() {
            pending.push((format!("{stem}{}", if index == 0 { "└─" } else { "├─" }), child));
        }
        lines.push((prefix, node));
    }
    // Those that own each other in a circle.
    lines.extend(children.into_values().flatten().map(|node| (String::new(), node)));
    lines
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_tree_shows_every_node_once() {
        let node = |(name, parent)| json!({"name": name, "parentRefs": [{"name": parent}]});
        let nodes = [("a", "-"), ("b", "a"), ("c", "b"), ("d", "a"), ("x", "x")].map(node);
        let lines: Vec<_> = branches(&nodes).into_iter().map(|(prefix, node)| prefix + node.text("name")).collect();
        assert_eq!(lines, ["a", "├─b", "│ └─c", "└─d", "x"]);
    }
}
