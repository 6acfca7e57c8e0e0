//! `sync`, `rollback` and `terminate-op`.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::diff::{self, Change, Local, Tuning, key_of};
use super::show::{self, Key};
use super::wait::{Following, Pattern};
use super::{AppId, ManyApps, OneApp, Revisions};
use crate::api::Client;
use crate::fields::Fields;
use crate::{Exit, Host, LocalRender, input};

#[derive(clap::Args)]
pub struct Sync {
    #[command(flatten)]
    apps: ManyApps,
    /// The Applications of this project; may be repeated
    #[arg(long, conflicts_with = "appnames")]
    project: Vec<String>,
    #[command(flatten)]
    revisions: Revisions,
    #[command(flatten)]
    local: Local,
    /// Delete the resources that are no longer in the source
    #[arg(long)]
    prune: bool,
    /// Change nothing
    #[arg(long)]
    dry_run: bool,
    /// Delete and create a resource that cannot be changed
    #[arg(long)]
    force: bool,
    /// Replace resources instead of applying them
    #[arg(long)]
    replace: bool,
    /// Use server-side apply
    #[arg(long)]
    server_side: bool,
    /// Apply only the resources that differ
    #[arg(long)]
    apply_out_of_sync_only: bool,
    /// `apply` skips the hooks
    #[arg(long, default_value = "hook", value_parser = ["hook", "apply"])]
    strategy: String,
    /// Sync only GROUP:KIND:NAME or GROUP:KIND:NAMESPACE/NAME; `*` is any and a leading `!` excludes
    #[arg(long, value_parser = Pattern::parse)]
    resource: Vec<Pattern>,
    /// Sync only the resources with this label; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = input::pair)]
    label: Vec<(String, String)>,
    /// A note to keep with the operation; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = input::pair)]
    info: Vec<(String, String)>,
    /// How often to try again after a failure; below 0 is without end
    #[arg(long, default_value_t = 0, allow_negative_numbers = true, value_name = "COUNT")]
    retry_limit: i64,
    /// The first wait before a retry
    #[arg(long, default_value = "5s", value_name = "DURATION")]
    retry_backoff_duration: String,
    /// The longest wait before a retry
    #[arg(long, default_value = "3m0s", value_name = "DURATION")]
    retry_backoff_max_duration: String,
    /// By how much each wait grows
    #[arg(long, default_value_t = 2, value_name = "FACTOR")]
    retry_backoff_factor: i64,
    /// Retry with the newest revision
    #[arg(long)]
    retry_refresh: bool,
    /// Show the diff and ask first
    #[arg(long)]
    preview_changes: bool,
    /// Answer yes to --preview-changes
    #[arg(long = "assumeYes")]
    assume_yes: bool,
    /// Do not wait for the operation
    #[arg(long = "async")]
    is_async: bool,
    #[command(flatten)]
    following: Following,
    #[command(flatten)]
    tuning: Tuning,
}

impl Sync {
    fn request(&self, app: &Value) -> Result<Value> {
        let mut request = json!({
            "appNamespace": app.text("metadata.namespace"),
            "prune": self.prune,
            "dryRun": self.dry_run,
            "revision": self.revisions.revision.as_deref().unwrap_or_default(),
            "revisions": self.revisions.revisions,
            "sourcePositions": self.revisions.positions(app)?,
            "strategy": {&self.strategy: {"force": self.force}},
            "infos": self.info.iter().map(|(name, value)| json!({"name": name, "value": value})).collect::<Value>(),
        });
        let options = [
            (self.replace, "Replace="),
            (self.server_side, "ServerSideApply="),
            (self.apply_out_of_sync_only, "ApplyOutOfSyncOnly="),
        ];
        for (_, option) in options.iter().filter(|(is_set, _)| *is_set) {
            // The request's options replace the spec's, which may hold a `Prune=false`.
            if !request.has("syncOptions") {
                request.set("syncOptions.items", app.list("spec.syncPolicy.syncOptions"));
            }
            request.put("syncOptions.items", format!("{option}true"), |known| known.text("").starts_with(option));
        }
        if self.retry_limit != 0 {
            let backoff = json!({
                "duration": self.retry_backoff_duration,
                "maxDuration": self.retry_backoff_max_duration,
                "factor": self.retry_backoff_factor,
            });
            request["retryStrategy"] =
                json!({"limit": self.retry_limit, "backoff": backoff, "refresh": self.retry_refresh});
        }
        Ok(request)
    }

    /// None for all of them.
    async fn selection(&self, app: &Value, local: Option<&LocalRender>, client: &Client) -> Result<Option<Vec<Key>>> {
        if self.resource.is_empty() && self.label.is_empty() {
            return Ok(None);
        }
        let objects = match local {
            Some(local) => local.as_applied.clone(),
            None => {
                let reply = client.get(self.revisions.add_to(AppId::of(app).route().join("manifests"), app)?).await?;
                reply.list("manifests").iter().map(|text| diff::embedded(text, "")).collect::<Result<_>>()?
            }
        };
        let has_labels = |it: &&Value| self.label.iter().all(|(key, value)| it.at("metadata.labels")[key] == *value);
        let listed = app.list("status.resources").iter().map(show::key).filter(|_| self.label.is_empty());
        let mut keys: Vec<_> = objects.iter().filter(has_labels).map(key_of).chain(listed).collect();
        keys.retain(|key| Pattern::selects(&self.resource, key));
        keys.sort();
        keys.dedup();
        // To the server, an empty selection means everything.
        let name = app.text("metadata.name");
        ensure!(
            !keys.is_empty(),
            Exit(1, format!("no resource of {name} matches; `headway app get {name}` lists them"))
        );
        Ok(Some(keys))
    }
}

pub async fn sync(args: Sync, client: &Client, host: &dyn Host) -> Result<()> {
    let ids = args.apps.ids(client, &args.project).await?;
    ensure!(!ids.is_empty(), Exit(1, "no Application matches; `headway app list` shows which there are".to_owned()));
    let has_revisions = !args.revisions.revisions.is_empty();
    ensure!(ids.len() == 1 || !has_revisions, "--revisions is for one Application at a time");
    ensure!(ids.len() == 1 || args.local.local.is_none(), "--local is for one Application at a time");
    for id in ids {
        let app = id.get(client).await?;
        let (mut request, local) = (args.request(&app)?, args.local.render(&app, client, host).await?);
        if let Some(local) = &local {
            ensure!(!local.as_written.is_empty(), "the folder of --local holds no manifests");
            request["manifests"] = local.as_written.iter().map(Value::to_string).collect();
        }
        let selection = args.selection(&app, local.as_ref(), client).await?;
        let selected = |[group, kind, namespace, name]: &Key| json!({"group": group, "kind": kind, "namespace": namespace, "name": name});
        request.set_some("resources", selection.as_ref().map(|keys| keys.iter().map(selected).collect::<Value>()));
        if args.preview_changes {
            id.get_refreshed(client, "normal").await?;
            say!("====== Previewing differences between live and desired state of application {} ======", id.name);
            let mut changes = diff::changes(&app, &args.revisions, local.as_ref(), client).await?;
            changes.retain(|change| selection.as_ref().is_none_or(|keys| keys.contains(&change.key)));
            changes.iter().try_for_each(Change::print)?;
            if changes.is_empty() {
                say!("====== No Differences found ======");
                continue;
            } else if !args.assume_yes {
                input::insist(&format!("Sync {}", id.name))?;
            }
        }
        let started = client.post(id.bare_route().join("sync"), &request).await?;
        if !args.is_async {
            let (end, app) = args.following.operation(started, client).await?;
            check(&end)?;
            let skipped = end.list("syncResult.resources").iter().filter(|it| it.text("status") == "PruneSkipped");
            let count = skipped.count();
            let is_left_over =
                count > 0 && !args.dry_run && selection.is_none() && app.text("status.sync.status") != "Synced";
            let remedy = if args.prune { "their sync options keep them" } else { "sync with --prune to delete them" };
            ensure!(!is_left_over, Exit(1, format!("{count} resources require pruning; {remedy}")));
        }
    }
    Ok(())
}

fn check(end: &Value) -> Result<()> {
    let (phase, message) = (end.text("phase"), end.text("message"));
    ensure!(phase == "Succeeded", Exit(1, format!("Operation has completed with phase: {phase}: {message}")));
    Ok(())
}

#[derive(clap::Args)]
pub struct Rollback {
    #[command(flatten)]
    app: OneApp,
    /// The entry, as `headway app history` lists it [default: the one before the last]
    id: Option<i64>,
    /// Delete the resources that the entry did not have
    #[arg(long)]
    prune: bool,
    #[command(flatten)]
    following: Following,
}

pub async fn rollback(args: Rollback, client: &Client) -> Result<()> {
    let id = args.app.id();
    let app = id.get(client).await?;
    let entry = args.id.or_else(|| app.list("status.history").iter().nth_back(1).map(|entry| entry.number("id")));
    let entry = entry.with_context(|| format!("{} has no earlier sync to go back to", id.name))?;
    let request = json!({"appNamespace": id.namespace, "id": entry, "prune": args.prune});
    let started = client.post(id.bare_route().join("rollback"), &request).await?;
    check(&args.following.operation(started, client).await?.0)
}

pub async fn terminate(id: &AppId, client: &Client) -> Result<()> {
    client.delete(id.route().join("operation")).await?;
    say!("Application '{}' operation terminating", id.name);
    Ok(())
}
