//! The commands that only read.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use headway_model::{normalize_repo_url, yaml};

use super::diff::{Local, embedded};
use super::show::{self, View};
use super::{Namespace, OneApp, Refresh, Revisions, WhichSource};
use crate::Host;
use crate::api::Client;
use crate::fields::Fields;
use crate::output::{self, Format, ListFormat, Listed, abbreviated, align, table};

#[derive(clap::Args)]
pub struct List {
    /// Only those with these labels, as in `tier=web,env!=prod`
    #[arg(long, short = 'l')]
    selector: Option<String>,
    /// Only those of this project; may be repeated
    #[arg(long, short)]
    project: Vec<String>,
    /// Only those with a source in this repository
    #[arg(long, short)]
    repo: Option<String>,
    /// Only those with a source at this path
    #[arg(long, short = 'P')]
    path: Option<String>,
    /// Only those that deploy to the cluster with this name or URL
    #[arg(long, short)]
    cluster: Option<String>,
    #[command(flatten)]
    namespace: Namespace,
    #[command(flatten)]
    listed: Listed,
}

pub async fn list(args: List, client: &Client) -> Result<()> {
    let route = route!("applications").with_all("selector", &args.selector).with_all("projects", &args.project);
    let mut apps = client.items(route.with("appNamespace", args.namespace.name())).await?;
    let [repo, path, cluster] = [args.repo, args.path, args.cluster].map(|it| it.filter(|it| !it.is_empty()));
    let repo = repo.as_deref().map(normalize_repo_url);
    apps.retain(|app| {
        let (sources, destination) = (show::sources(&app["spec"]), app.at("spec.destination"));
        repo.as_ref().is_none_or(|url| sources.iter().any(|it| normalize_repo_url(it.text("repoURL")) == *url))
            && path.as_ref().is_none_or(|path| sources.iter().any(|it| it.text("path") == path))
            && cluster.as_ref().is_none_or(|it| destination.text("server") == it || destination.text("name") == it)
    });
    args.listed.output.print(&apps, show::LIST_HEADER, 0, show::list_row);
    Ok(())
}

#[derive(clap::Args)]
pub struct Get {
    #[command(flatten)]
    app: OneApp,
    #[command(flatten)]
    refresh: Refresh,
    /// The format of the output
    #[arg(long, short, default_value = "wide")]
    output: View,
    /// Also show the last operation
    #[arg(long)]
    show_operation: bool,
    /// Also show the Helm parameters
    #[arg(long)]
    show_params: bool,
    #[command(flatten)]
    source: WhichSource,
    /// Which of several sources, by name
    #[arg(long, conflicts_with = "source_position")]
    source_name: Option<String>,
    /// Wait no longer than this for the refresh
    #[arg(long, default_value_t = 0, hide_default_value = true, value_name = "SECONDS")]
    timeout: u32,
}

pub async fn get(args: Get, client: &Client) -> Result<()> {
    let id = args.app.id();
    let patience = if args.timeout == 0 { Duration::MAX } else { Duration::from_secs(args.timeout.into()) };
    let mut app = match tokio::time::timeout(patience, id.get_refreshed(client, args.refresh.kind())).await {
        Ok(app) => app?,
        Err(_) => {
            note!("warning: there is no answer after {} seconds, so this is the status from before", args.timeout);
            tokio::time::timeout(patience, id.get(client)).await.context("the server does not answer")??
        }
    };
    args.output.format().print(&app, || ());
    if args.output.format() != Format::Wide {
        return Ok(());
    }
    show::summary(&app, client).await;
    if args.show_operation {
        show::operation(app.at("status.operationState"));
    }
    if args.show_params {
        show::parameters(args.source.of(app.at_mut("spec"), args.source_name.as_deref())?);
    }
    show::resources(&app, args.output, client).await
}

#[derive(clap::Args)]
pub struct History {
    #[command(flatten)]
    app: OneApp,
    #[command(flatten)]
    listed: Listed,
}

pub async fn history(args: History, client: &Client) -> Result<()> {
    let app = args.app.id().get(client).await?;
    if args.listed.output != ListFormat::Wide {
        args.listed.output.print(app.list("status.history"), "", 0, |entry| row![entry.number("id")]);
        return Ok(());
    }
    let mut tables: Vec<(&str, Vec<Vec<String>>)> = Vec::new();
    for entry in app.list("status.history") {
        for (index, source) in show::sources(entry).iter().enumerate() {
            let revision = entry["revisions"][index].as_str().unwrap_or(entry.text("revision"));
            let revision = format!("{} ({})", source.text("targetRevision"), abbreviated(revision));
            let row = row![entry.number("id"), output::time(entry.text("deployedAt")), revision];
            let url = source.text("repoURL");
            match tables.iter_mut().find(|(known, _)| *known == url) {
                Some((_, rows)) => rows.push(row),
                None => tables.push((url, vec![row!["SOURCE"], row!["ID", "DATE", "REVISION"], row])),
            }
        }
    }
    // The URL is kept out of the table, where it would widen the second column.
    let aligned = |(url, rows)| align(rows).replacen("SOURCE", &format!("SOURCE  {url}"), 1);
    output::write(&tables.into_iter().map(aligned).collect::<Vec<_>>().join("\n"));
    Ok(())
}

#[derive(clap::Args)]
pub struct Manifests {
    #[command(flatten)]
    app: OneApp,
    /// Those of the repository, or those in the cluster
    #[arg(long, default_value = "git", value_parser = ["git", "live"])]
    source: String,
    #[command(flatten)]
    revisions: Revisions,
    #[command(flatten)]
    local: Local,
}

pub async fn manifests(args: Manifests, client: &Client, host: &dyn Host) -> Result<()> {
    let id = args.app.id();
    let app = id.get(client).await?;
    let objects = match args.local.render(&app, client, host).await? {
        Some(render) => {
            ensure!(args.source == "git", "--local does not go with --source live");
            render.as_written
        }
        None => {
            let items = client.items(args.revisions.add_to(id.route().join("managed-resources"), &app)?).await?;
            let state = if args.source == "git" { "targetState" } else { "liveState" };
            items.iter().map(|item| embedded(item, state)).collect::<Result<_>>()?
        }
    };
    objects.iter().filter(|object| !object.is_null()).for_each(|object| say!("---\n{}", yaml::to_string(object)));
    Ok(())
}

#[derive(clap::Args)]
pub struct Resources {
    #[command(flatten)]
    app: OneApp,
    /// List only the orphans; with `=false`, none of them
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    orphaned: Option<bool>,
    /// Also show what the resources own
    #[arg(long, short, value_parser = ["tree", "tree=detailed"])]
    output: Option<String>,
    /// Fail unless the Application is in this project
    #[arg(long)]
    project: Option<String>,
}

pub async fn resources(args: Resources, client: &Client) -> Result<()> {
    let tree = client.get(args.app.id().route().join("resource-tree").with_all("project", &args.project)).await?;
    let is_detailed = args.output.as_deref() == Some("tree=detailed");
    let mut rows = Vec::new();
    for (list, is_orphan, label) in [("nodes", false, "No"), ("orphanedNodes", true, "Yes")] {
        let nodes = if args.orphaned.is_none_or(|wanted| wanted == is_orphan) { tree.list(list) } else { &[] };
        for (prefix, node) in show::branches(nodes).into_iter().filter(|it| it.0.is_empty() || args.output.is_some()) {
            let [group, kind, namespace, name] = show::key(node);
            let mut row = row![prefix + &group, kind, namespace, name, label];
            if is_detailed {
                row.extend(row![show::age(node), node.text("health.status"), node.text("health.message")]);
            }
            rows.push(row);
        }
    }
    table(&format!("GROUP,KIND,NAMESPACE,NAME,ORPHANED{}", if is_detailed { ",AGE,HEALTH,REASON" } else { "" }), rows);
    Ok(())
}
