//! `headway app diff`, and rendering a local folder.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use headway_model::yaml;
use serde_json::Value;
use similar::{DiffTag, TextDiff};

use super::show::{self, Key};
use super::{OneApp, Refresh, Revisions};
use crate::api::Client;
use crate::fields::Fields;
use crate::output::{Colour, say_in};
use crate::{Exit, Host, LocalRender, LocalSource, input};

/// How they are set depends on settings that only the server has.
const TRACKING_KEYS: [&str; 3] =
    ["argocd.argoproj.io/tracking-id", "argocd.argoproj.io/installation-id", "app.kubernetes.io/instance"];

#[derive(clap::Args)]
#[group(id = "local_flags")]
pub struct Local {
    /// Render this folder in place of the source's path
    #[arg(long, value_name = "DIR", conflicts_with_all = ["revision", "revisions"])]
    pub local: Option<PathBuf>,
    /// The folder that stands for the repository [default: the Git working tree that holds --local]
    #[arg(long, value_name = "DIR", requires = "local")]
    local_repo_root: Option<PathBuf>,
    #[arg(skip)]
    is_the_repository: bool,
}

impl Local {
    pub async fn render(&self, app: &Value, client: &Client, host: &dyn Host) -> Result<Option<LocalRender>> {
        let Some(folder) = &self.local else { return Ok(None) };
        ensure!(show::sources(&app["spec"]).len() == 1, "--local needs an Application with one source");
        let real = |path: &Path| path.canonicalize().with_context(|| format!("cannot read {}", path.display()));
        let (mut source, mut app) = (show::first_source(&app["spec"]).clone(), app.clone());
        let mut root = real(folder)?;
        if !self.is_the_repository {
            let folder = root;
            let working_tree = folder.ancestors().find(|it| it.join(".git").exists()).unwrap_or(&folder);
            root = real(self.local_repo_root.as_deref().unwrap_or(working_tree))?;
            let path = folder.strip_prefix(&root).ok().context("--local is not inside --local-repo-root")?;
            source.set("path", Path::new(".").join(path).to_string_lossy());
        }
        source.unset("chart");
        app.unset("spec.sources");
        app.set("spec.source", source);
        let kustomize_options = client.get(route!("settings")).await?.text("kustomizeOptions.BuildOptions").to_owned();
        host.render(LocalSource { app, root, kustomize_options }).await.map(Some)
    }
}

#[derive(clap::Args)]
pub struct Diff {
    #[command(flatten)]
    app: OneApp,
    #[command(flatten)]
    refresh: Refresh,
    #[command(flatten)]
    revisions: Revisions,
    #[command(flatten)]
    local: Local,
    /// With `=false`, exit with 0 even if there is a difference
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    exit_code: Option<bool>,
    /// The exit code for a difference
    #[arg(long, default_value_t = 1, value_name = "CODE")]
    diff_exit_code: u8,
    #[arg(long, hide = true)]
    server_side_diff: bool,
    /// --local is the whole repository, in which the source's path is rendered
    #[arg(long)]
    server_side_generate: bool,
    /// It limits an upload, and nothing is uploaded.
    #[arg(long, hide = true)]
    local_include: Vec<String>,
    #[command(flatten)]
    tuning: Tuning,
}

/// Limits on work that `argocd` does itself, and that the server does here.
#[derive(clap::Args)]
pub struct Tuning {
    #[arg(long, hide = true, aliases = ["server-side-diff-concurrency", "server-side-diff-max-batch-kb"])]
    #[arg(allow_negative_numbers = true)]
    ignore_normalizer_jq_execution_timeout: Vec<String>,
}

pub async fn run(mut args: Diff, client: &Client, host: &dyn Host) -> Result<()> {
    args.local.is_the_repository = args.server_side_generate;
    if !args.local_include.is_empty() {
        note!("warning: --local-include has no effect, since --local is rendered on this machine, with all its files");
    }
    ensure!(
        !args.server_side_diff,
        "--server-side-diff is not supported; give the Application the compare option ServerSideDiff=true instead"
    );
    let app = args.app.id().get_refreshed(client, args.refresh.kind()).await?;
    let local = args.local.render(&app, client, host).await?;
    let changes = changes(&app, &args.revisions, local.as_ref(), client).await?;
    changes.iter().try_for_each(Change::print)?;
    ensure!(changes.is_empty() || args.exit_code == Some(false), Exit(args.diff_exit_code, String::new()));
    Ok(())
}

/// An object that the API sends as a string.
pub fn embedded(item: &Value, field: &str) -> Result<Value> {
    match item.text(field) {
        "" => Ok(Value::Null),
        text => serde_json::from_str(text).with_context(|| format!("the server's `{field}` is not JSON")),
    }
}

pub fn key_of(object: &Value) -> Key {
    let group = object.text("apiVersion").rsplit_once('/').unwrap_or_default().0;
    [group, object.text("kind"), object.text("metadata.namespace"), object.text("metadata.name")].map(str::to_owned)
}

pub struct Change {
    pub key: Key,
    live: Value,
    wanted: Value,
}

pub async fn changes(
    app: &Value,
    revisions: &Revisions,
    local: Option<&LocalRender>,
    client: &Client,
) -> Result<Vec<Change>> {
    let route = revisions.add_to(super::AppId::of(app).route().join("managed-resources"), app)?;
    let mut unmatched: Vec<_> = local.iter().flat_map(|it| &it.as_applied).map(|it| (key_of(it), it)).collect();
    let mut changes = Vec::new();
    for item in client.items(route).await?.iter().filter(|item| !item.flag("hook")) {
        let (key, mut wanted) = (show::key(item), embedded(item, "predictedLiveState")?);
        if local.is_some() {
            // With no cluster to ask, a kind that has no namespaces may have been given one.
            let is_same = |[group, kind, namespace, name]: &Key| {
                [group, kind, name] == [&key[0], &key[1], &key[3]] && (key[2].is_empty() || *namespace == key[2])
            };
            let found = unmatched.iter().position(|(key, _)| is_same(key)).map(|index| unmatched.remove(index).1);
            let mut object = found.cloned().unwrap_or_default();
            if key[2].is_empty() {
                object.unset("metadata.namespace");
            }
            wanted = rebase(&wanted, &embedded(item, "targetState")?, &object);
        }
        changes.push(Change { key, live: embedded(item, "normalizedLiveState")?, wanted });
    }
    changes.extend(unmatched.into_iter().map(|(key, it)| Change { key, live: Value::Null, wanted: it.clone() }));
    let is_secret = |change: &Change| change.key[0].is_empty() && change.key[1] == "Secret";
    if local.is_some() && changes.iter().any(is_secret) {
        note!("warning: Secrets are left out of a local diff, since the server does not reveal their values");
        changes.retain(|change| !is_secret(change));
    }
    changes.retain(|change| change.live != change.wanted);
    Ok(changes)
}

/// The server has predicted the outcome of applying `committed`. This carries over how `local` differs from that.
fn rebase(predicted: &Value, committed: &Value, local: &Value) -> Value {
    match (predicted, committed, local) {
        _ if committed == local => predicted.clone(),
        (Value::Object(fields), Value::Object(old), Value::Object(new)) => {
            let mut fields = fields.clone();
            for key in old.keys().chain(new.keys()).filter(|key| !TRACKING_KEYS.contains(&key.as_str())) {
                match rebase(&predicted[key], &committed[key], &local[key]) {
                    Value::Null if !committed[key].is_null() && local[key].is_null() => fields.remove(key),
                    Value::Null => None,
                    value => fields.insert(key.clone(), value),
                };
            }
            fields.into()
        }
        (Value::Array(items), Value::Array(old), Value::Array(new)) => {
            let rebased = |(index, item): (usize, &Value)| {
                let twin = |list: &[Value]| match item.get("name") {
                    Some(name) => list.iter().find(|other| other["name"] == *name).cloned(),
                    None => list.get(index).filter(|_| items.len() == old.len() && old.len() == new.len()).cloned(),
                };
                twin(items).zip(twin(old)).map_or_else(|| item.clone(), |(twin, old)| rebase(&twin, &old, item))
            };
            new.iter().enumerate().map(rebased).collect()
        }
        _ => local.clone(),
    }
}

impl Change {
    pub fn print(&self) -> Result<()> {
        let [group, kind, namespace, name] = &self.key;
        say!("\n===== {group}/{kind} {namespace}/{name} ======");
        let text = |object: &Value| if object.is_null() { String::new() } else { yaml::to_string(object) };
        let (live, wanted) = (text(&self.live), text(&self.wanted));
        if let Some(tool) = std::env::var("KUBECTL_EXTERNAL_DIFF").ok().filter(|tool| !tool.is_empty()) {
            return external(&tool, name, &live, &wanted);
        }
        for line in normal_diff(&live, &wanted) {
            match line.chars().next() {
                Some('<') => say_in(Colour::Red, &line),
                Some('>') => say_in(Colour::Green, &line),
                _ => say_in(Colour::Cyan, &line),
            }
        }
        Ok(())
    }
}

fn external(tool: &str, name: &str, live: &str, wanted: &str) -> Result<()> {
    let (folder, name) = (tempfile::tempdir()?, name.replace('/', "_"));
    let mut command = input::program(tool, "KUBECTL_EXTERNAL_DIFF")?;
    for (file, text) in [(format!("{name}-live.yaml"), live), (format!("{name}.yaml"), wanted)] {
        std::fs::write(folder.path().join(&file), text)?;
        command.arg(folder.path().join(file));
    }
    command.status().map(drop).with_context(|| format!("cannot run {tool}; check KUBECTL_EXTERNAL_DIFF"))
}

/// What `diff` prints with no options.
fn normal_diff(old: &str, new: &str) -> Vec<String> {
    let range = |lines: &std::ops::Range<usize>| match lines.len() {
        0 | 1 => lines.end.to_string(),
        _ => format!("{},{}", lines.start + 1, lines.end),
    };
    let diff = TextDiff::configure().timeout(std::time::Duration::from_secs(5)).diff_lines(old, new);
    let (mut lines, mut old_at, mut new_at) = (Vec::new(), 0, 0);
    for operation in diff.ops() {
        let removed = old_at..old_at + operation.old_range().len();
        let added = new_at..new_at + operation.new_range().len();
        (old_at, new_at) = (removed.end, added.end);
        let letter = match operation.tag() {
            DiffTag::Equal => continue,
            DiffTag::Delete => 'd',
            DiffTag::Insert => 'a',
            DiffTag::Replace => 'c',
        };
        let marked = |mark, all: &[&str], range| {
            let lines: &[&str] = all.get::<std::ops::Range<usize>>(range).unwrap_or_default();
            lines.iter().map(|line| format!("{mark} {}", line.trim_end_matches('\n'))).collect::<Vec<_>>()
        };
        lines.push(format!("{}{letter}{}", range(&removed), range(&added)));
        lines.extend(marked('<', diff.old_slices(), removed));
        lines.extend((letter == 'c').then(|| "---".to_owned()));
        lines.extend(marked('>', diff.new_slices(), added));
    }
    lines
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_diff_reads_as_that_of_diff() {
        let lines = normal_diff("a\nb\nc\nd\n", "b\nC\nd\ne\nf\n");
        assert_eq!(lines, ["1d0", "< a", "3c2", "< c", "---", "> C", "4a4,5", "> e", "> f"]);
    }

    #[test]
    fn a_local_change_keeps_the_defaults_of_the_cluster() {
        let predicted = json!({"gone": 1, "default": 1, "containers": [{"name": "a", "image": "1", "pull": "Always"}]});
        let committed = json!({"gone": 1, "ignored": 1, "containers": [{"name": "a", "image": "1"}]});
        let local = json!({"ignored": 1, "containers": [{"name": "new"}, {"name": "a", "image": "2"}]});
        let containers = json!([{"name": "new"}, {"name": "a", "image": "2", "pull": "Always"}]);
        assert_eq!(rebase(&predicted, &committed, &local), json!({"default": 1, "containers": containers}));
    }
}
