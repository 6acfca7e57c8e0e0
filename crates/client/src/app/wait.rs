//! Follows an Application until it is as wanted.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use headway_model::application::Application;
use jiff::Timestamp;
use serde_json::Value;
use tokio::time::timeout;

use super::feed::Feed;
use super::show::{self, Key, State, View};
use super::{AppId, ManyApps};
use crate::api::Client;
use crate::fields::{Fields, either};
use crate::output::{Format, Spinner, one_line};

const PROGRESS_HEADER: [&str; 9] =
    ["TIMESTAMP", "GROUP", "KIND", "NAMESPACE", "NAME", "STATUS", "HEALTH", "HOOK", "MESSAGE"];
/// How long the summary may take once the time is up.
const GRACE: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Wait {
    #[command(flatten)]
    apps: ManyApps,
    #[command(flatten)]
    goal: Goal,
    /// Wait until it has been deleted
    #[arg(long, conflicts_with = "Goal")]
    delete: bool,
    /// Wait only for GROUP:KIND:NAME or GROUP:KIND:NAMESPACE/NAME; `*` is any and a leading `!` excludes
    #[arg(long, value_parser = Pattern::parse)]
    resource: Vec<Pattern>,
    #[command(flatten)]
    following: Following,
    #[arg(long, hide = true)]
    hydrated: bool,
}

#[derive(Clone, Copy, Default, PartialEq, clap::Args)]
pub struct Goal {
    /// Wait until it is Synced [default: this, --health and --operation]
    #[arg(long)]
    sync: bool,
    /// Wait until it is Healthy
    #[arg(long)]
    health: bool,
    /// Wait until it is Suspended; with --health, either will do
    #[arg(long)]
    suspended: bool,
    /// Wait until it is Degraded; with --health, either will do
    #[arg(long)]
    degraded: bool,
    /// Wait until no operation runs
    #[arg(long)]
    operation: bool,
}

#[derive(clap::Args)]
pub struct Following {
    /// Give up after this long
    #[arg(long, default_value_t = 0, hide_default_value = true, value_name = "SECONDS")]
    timeout: u32,
    /// The format of the output
    #[arg(long, short, default_value = "wide")]
    pub output: View,
}

#[derive(Clone)]
pub struct Pattern {
    excludes: bool,
    parts: Key,
}

impl Pattern {
    pub fn parse(text: &str) -> Result<Self> {
        let parts: Vec<_> = text.strip_prefix('!').unwrap_or(text).splitn(3, ':').collect();
        let [group, kind, name] = parts[..] else {
            bail!("write GROUP:KIND:NAME, as in apps:Deployment:web or :Service:web")
        };
        let (namespace, name) = name.split_once('/').unwrap_or(("*", name));
        Ok(Self { excludes: text.starts_with('!'), parts: [group, kind, namespace, name].map(str::to_owned) })
    }

    pub fn selects(patterns: &[Self], key: &Key) -> bool {
        let matches = |it: &Self| it.parts.iter().zip(key).all(|(wanted, part)| wanted == "*" || wanted == part);
        let (excluding, including): (Vec<_>, Vec<_>) = patterns.iter().partition(|pattern| pattern.excludes);
        !excluding.into_iter().any(matches) && (including.is_empty() || including.into_iter().any(matches))
    }
}

fn has_ended(state: &Value) -> bool {
    state.has("finishedAt") && matches!(state.text("phase"), "Succeeded" | "Failed" | "Error")
}

fn is_operating(app: &Value) -> bool {
    let state = app.at("status.operationState");
    let is_stale = !state.flag("operation.sync.dryRun") && app.text("status.reconciledAt") < state.text("finishedAt");
    app.has("operation") || (!state.is_null() && (!state.has("finishedAt") || is_stale))
}

/// Right after `app set`, the status is still about the sources from before.
fn is_about_the_spec(app: &Value) -> bool {
    let Ok(app) = serde_json::from_value::<Application>(app.clone()) else { return true };
    let compared = app.status.as_ref().and_then(|status| status.sync.as_ref()?.compared_to.as_ref());
    compared.is_none_or(|compared| compared.sources() == app.spec.sources())
}

impl Goal {
    fn accepts(self, sync: &str, health: &str) -> bool {
        let wanted = [(self.health, "Healthy"), (self.suspended, "Suspended"), (self.degraded, "Degraded")];
        let mut wanted = wanted.into_iter().filter(|(is_wanted, _)| *is_wanted).peekable();
        (!self.sync || sync == "Synced") && (wanted.peek().is_none() || wanted.any(|(_, it)| it == health))
    }

    fn is_met(self, app: &Value, patterns: &[Pattern]) -> bool {
        let is_reached = if patterns.is_empty() {
            self.accepts(app.text("status.sync.status"), app.text("status.health.status"))
        } else {
            let mut chosen =
                app.list("status.resources").iter().filter(|it| Pattern::selects(patterns, &show::key(it)));
            // A kind that has no health is as healthy as it can be.
            let accepts = |it: &Value| self.accepts(it.text("status"), either(it.text("health.status"), "Healthy"));
            chosen.clone().next().is_some() && chosen.all(accepts)
        };
        let minds_the_status = self.sync || self.health || self.suspended || self.degraded;
        is_reached && !(self.operation && is_operating(app)) && (!minds_the_status || is_about_the_spec(app))
    }
}

/// Prints a line for each resource that has changed.
struct Progress<'a> {
    patterns: &'a [Pattern],
    prints: bool,
    spinner: Spinner,
    known: BTreeMap<(Key, String), State>,
}

fn progress_line(cells: &[String]) {
    let widths = [20, 10, 12, 12, 24, 10, 11, 8, 0];
    let line: String = cells.iter().zip(widths).map(|(cell, width)| format!("{:<width$}  ", one_line(cell))).collect();
    say!("{}", line.trim_end());
}

impl Progress<'_> {
    /// Returns a resource that has just turned Degraded, as it was before.
    fn update(&mut self, app: &Value) -> Option<State> {
        let doing = if is_operating(app) {
            app.text("status.operationState.message")
        } else {
            app.text("status.health.message")
        };
        let (sync, health) = (app.text("status.sync.status"), app.text("status.health.status"));
        self.spinner.show(&format!("{} is {sync} and {health}  {doing}", app.text("metadata.name")));
        // Until the operation begins, the results are those of the one before.
        if app.has("operation") && has_ended(app.at("status.operationState")) {
            return None;
        }
        let mut degraded = None;
        for state in show::states(app).into_iter().filter(|state| Pattern::selects(self.patterns, &state.key)) {
            let before = self.known.insert((state.key.clone(), state.hook.clone()), state.clone());
            if self.prints && before.as_ref() != Some(&state) {
                let cells = [row![Timestamp::now().strftime("%FT%TZ")], state.row()].concat();
                self.spinner.above(|| progress_line(&cells));
            }
            let has_turned = |it: &State| state.health == "Degraded" && !["Degraded", "Unknown"].contains(&&*it.health);
            degraded = degraded.or(before.filter(has_turned));
        }
        degraded
    }
}

impl Following {
    async fn within<T>(&self, name: &str, work: impl Future<Output = Result<T>>) -> Result<T> {
        let patience = if self.timeout == 0 { Duration::MAX } else { Duration::from_secs(self.timeout.into()) };
        timeout(patience, work).await.unwrap_or_else(|_| {
            let seconds = self.timeout;
            Err(anyhow!("timed out ({seconds}s) waiting for app {name:?} match desired state; `headway why {name}` says what holds it"))
        })
    }

    /// Follows from `app` on until `is_over`, which is also told of a resource that has turned Degraded. Then prints
    /// the last state, and returns it.
    async fn follow(
        &self,
        mut app: Value,
        patterns: &[Pattern],
        client: &Client,
        mut is_over: impl AsyncFnMut(&mut Value, Option<State>) -> Result<bool>,
    ) -> Result<Value> {
        let (id, prints) = (AppId::of(&app), self.output.format() == Format::Wide);
        if prints {
            progress_line(&PROGRESS_HEADER.map(str::to_owned));
        }
        let mut feed = Feed::new(&id, client, &app);
        let work = async {
            let mut progress = Progress { patterns, prints, spinner: Spinner::new(), known: BTreeMap::new() };
            loop {
                let degraded = progress.update(&app);
                if is_over(&mut app, degraded).await? {
                    return Ok(());
                }
                app = feed.next(&progress.spinner).await?.with_context(|| format!("{} has been deleted", id.name))?;
            }
        };
        let outcome = self.within(&id.name, work).await;
        self.output.format().print(&app, || say!());
        if prints && outcome.is_ok() {
            self.summarize(&app, client).await?;
        } else if prints {
            drop(timeout(GRACE, self.summarize(&app, client)).await);
        }
        outcome.and(Ok(app))
    }

    async fn summarize(&self, app: &Value, client: &Client) -> Result<()> {
        show::summary(app, client).await;
        show::operation(app.at("status.operationState"));
        show::resources(app, self.output, client).await
    }

    /// Follows the operation that `started` has just been given. Returns its end, and the Application after it.
    pub async fn operation(&self, started: Value, client: &Client) -> Result<(Value, Value)> {
        let (id, earlier) = (AppId::of(&started), started.at("status.operationState").clone());
        // Times count in seconds, so a quick sync can leave the very state that its twin has just left.
        let is_recent = |time: Timestamp| Timestamp::now().duration_since(time).as_secs().abs() < 3;
        let may_recur = earlier.text("startedAt").parse().is_ok_and(is_recent);
        let mut end = Value::Null;
        let is_over = async |app: &mut Value, _| {
            let state = app.at("status.operationState");
            if app.has("operation") && *state == earlier {
                return Ok(false);
            }
            ensure!(*state != earlier || may_recur, "the operation was withdrawn before it began");
            if !has_ended(state) {
                return Ok(false);
            }
            end = state.clone();
            if !end.flag("operation.sync.dryRun") {
                // So that the next command of a script sees what the sync has done to the health.
                match id.get_refreshed(client, "normal").await {
                    Ok(refreshed) => *app = refreshed,
                    Err(error) => note!("warning: the sync has ended, but the status may be from before: {error:#}"),
                }
            }
            Ok(true)
        };
        let app = self.follow(started, &[], client, is_over).await?;
        Ok((end, app))
    }
}

pub async fn until_deleted(id: &AppId, client: &Client) -> Result<()> {
    let Some(known) = client.find(id.route()).await? else { return Ok(()) };
    let (id, spinner) = (AppId::of(&known), Spinner::new());
    let mut feed = Feed::new(&id, client, &known);
    // A parent may make another of the same name at once.
    while feed.next(&spinner).await?.is_some_and(|app| app.at("metadata.uid") == known.at("metadata.uid")) {
        spinner.show(&format!("waiting for {} to go", id.name));
    }
    Ok(())
}

pub async fn run(args: Wait, client: &Client) -> Result<()> {
    ensure!(!args.hydrated, "--hydrated is not supported, since Headway has no source hydrator");
    let everything = Goal { sync: true, health: true, operation: true, ..Goal::default() };
    let goal = if args.goal == Goal::default() { everything } else { args.goal };
    let ids = args.apps.ids(client, &[]).await?;
    if ids.is_empty() {
        note!("warning: no Application matches the selector");
    }
    for id in ids {
        if args.delete {
            args.following.within(&id.name, until_deleted(&id, client)).await?;
            say!("Application '{}' deleted", id.name);
            continue;
        }
        let is_over = async |app: &mut Value, degraded: Option<State>| match degraded {
            _ if goal.is_met(app, &args.resource) => Ok(true),
            Some(State { health, key: [_, kind, _, name], .. }) if goal.health && !goal.degraded => bail!(
                "application '{0}' health state has transitioned from {health} to Degraded, at {kind} {name}; see `headway why {0}`",
                id.name
            ),
            _ => Ok(false),
        };
        let app = args.following.within(&id.name, id.get(client)).await?;
        args.following.follow(app, &args.resource, client, is_over).await?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_status_from_before_the_operation_or_the_spec_does_not_count() {
        let goal = Goal { sync: true, health: true, operation: true, ..Goal::default() };
        let source = json!({"repoURL": "file:///a", "path": "a"});
        let settled = json!({"metadata": {}, "spec": {"source": source, "destination": {}, "project": "default"}, "status": {
            "sync": {"status": "Synced", "comparedTo": {"source": source, "destination": {}}},
            "health": {"status": "Healthy"},
            "reconciledAt": "2030-01-01T00:00:05Z",
            "operationState": {"operation": {}, "phase": "Succeeded", "startedAt": "2030-01-01T00:00:04Z", "finishedAt": "2030-01-01T00:00:05Z"},
        }});
        assert!(goal.is_met(&settled, &[]));
        for (path, value) in [
            ("operation", json!({"sync": {}})),
            ("status.reconciledAt", json!("2030-01-01T00:00:04Z")),
            ("status.operationState.finishedAt", Value::Null),
            ("spec.source.path", json!("b")),
        ] {
            let mut app = settled.clone();
            app.set(path, value);
            assert!(!goal.is_met(&app, &[]), "{path}");
        }
        assert!(!goal.is_met(&settled, &[Pattern::parse(":Service:misspelt").unwrap()]));
    }

    #[test]
    fn patterns_include_and_exclude() {
        let patterns = ["apps:*:*", "!*:*:prod/web"].map(|text| Pattern::parse(text).unwrap());
        let selects = |key: [&str; 4]| Pattern::selects(&patterns, &key.map(str::to_owned));
        assert!(selects(["apps", "Deployment", "dev", "web"]));
        assert!(!selects(["apps", "Deployment", "prod", "web"]) && !selects(["", "Service", "dev", "web"]));
    }
}
