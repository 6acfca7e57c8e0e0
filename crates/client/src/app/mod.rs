//! `headway app`.

pub mod change;
mod diff;
mod feed;
mod inspect;
mod logs;
mod manifest;
mod objects;
pub mod show;
mod spec;
mod sync;
mod unset;
mod wait;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::Host;
use crate::api::{Client, Route};
use crate::fields::Fields;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Create Applications, from flags or a file
    Create(change::Create),
    /// List Applications
    List(inspect::List),
    /// Show an Application and its resources
    Get(inspect::Get),
    /// Show what a sync would change; exits with 1 if there is anything
    Diff(diff::Diff),
    /// Sync Applications, and follow the operation
    Sync(sync::Sync),
    /// Wait until Applications are synced and healthy
    Wait(wait::Wait),
    /// List the earlier syncs
    History(inspect::History),
    /// Sync to an entry of the history
    Rollback(sync::Rollback),
    /// End the running operation
    TerminateOp(OneApp),
    /// Print the manifests
    Manifests(inspect::Manifests),
    /// List the live resources
    Resources(inspect::Resources),
    /// Print the logs of the Pods
    Logs(logs::Logs),
    /// Change the spec
    Set(change::Set),
    /// Remove settings from a source
    Unset(unset::Unset),
    /// Add a source
    AddSource(change::AddSource),
    /// Remove one of several sources
    RemoveSource(change::RemoveSource),
    /// Change the spec in $EDITOR
    Edit(OneApp),
    /// Change an Application with a patch
    Patch(change::Patch),
    /// Delete Applications, and their resources
    Delete(change::Delete),
    /// Let resources with `Prune=confirm` or `Delete=confirm` be deleted
    ConfirmDeletion(OneApp),
    /// List and run the actions of resources
    #[command(subcommand)]
    Actions(objects::Actions),
    /// Print live resources
    GetResource(manifest::Get),
    /// Change a live resource with a patch
    PatchResource(objects::Patch),
    /// Delete a live resource
    DeleteResource(objects::Delete),
}

pub async fn run(command: Command, client: &Client, host: &dyn Host) -> Result<()> {
    match command {
        Command::Create(args) => change::create(args, client).await,
        Command::List(args) => inspect::list(args, client).await,
        Command::Get(args) => inspect::get(args, client).await,
        Command::Diff(args) => diff::run(args, client, host).await,
        Command::Sync(args) => sync::sync(args, client, host).await,
        Command::Wait(args) => wait::run(args, client).await,
        Command::History(args) => inspect::history(args, client).await,
        Command::Rollback(args) => sync::rollback(args, client).await,
        Command::TerminateOp(app) => sync::terminate(&app.id(), client).await,
        Command::Manifests(args) => inspect::manifests(args, client, host).await,
        Command::Resources(args) => inspect::resources(args, client).await,
        Command::Logs(args) => logs::run(args, client).await,
        Command::Set(args) => change::set(args, client).await,
        Command::Unset(args) => change::unset(args, client).await,
        Command::AddSource(args) => change::add_source(args, client).await,
        Command::RemoveSource(args) => change::remove_source(args, client).await,
        Command::Edit(app) => change::edit(&app.id(), client).await,
        Command::Patch(args) => change::patch(args, client).await,
        Command::Delete(args) => change::delete(args, client).await,
        Command::ConfirmDeletion(app) => change::confirm_deletion(&app.id(), client).await,
        Command::Actions(command) => objects::actions(command, client).await,
        Command::GetResource(args) => manifest::get(args, client).await,
        Command::PatchResource(args) => objects::patch(args, client).await,
        Command::DeleteResource(args) => objects::delete(args, client).await,
    }
}

/// An empty namespace is Headway's own.
pub struct AppId {
    namespace: String,
    name: String,
}

impl AppId {
    fn parse(text: &str, namespace: &Namespace) -> Self {
        let (namespace, name) = text.split_once('/').unwrap_or((namespace.name(), text));
        Self { namespace: namespace.to_owned(), name: name.to_owned() }
    }

    fn of(app: &Value) -> Self {
        Self { namespace: app.text("metadata.namespace").to_owned(), name: app.text("metadata.name").to_owned() }
    }

    fn route(&self) -> Route {
        route!("applications", self.name).with("appNamespace", &self.namespace)
    }

    /// For a POST or a PATCH, which say the namespace in their body.
    fn bare_route(&self) -> Route {
        route!("applications", self.name)
    }

    async fn get(&self, client: &Client) -> Result<Value> {
        self.get_refreshed(client, "").await
    }

    async fn get_refreshed(&self, client: &Client, refresh: &str) -> Result<Value> {
        let app = client.get(self.route().with("refresh", refresh)).await;
        app.with_context(|| format!("cannot get the Application {}", self.name))
    }
}

#[derive(clap::Args)]
pub struct Namespace {
    /// The namespace of the Application, if that is not Headway's own
    #[arg(long, short = 'N', value_name = "NAMESPACE")]
    app_namespace: Option<String>,
}

impl Namespace {
    fn name(&self) -> &str {
        self.app_namespace.as_deref().unwrap_or_default()
    }
}

#[derive(clap::Args)]
pub struct OneApp {
    /// NAME or NAMESPACE/NAME
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    appname: String,
    #[command(flatten)]
    namespace: Namespace,
}

impl OneApp {
    fn id(&self) -> AppId {
        AppId::parse(&self.appname, &self.namespace)
    }
}

#[derive(clap::Args)]
pub struct ManyApps {
    /// NAME or NAMESPACE/NAME
    #[arg(value_name = "APPNAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    appnames: Vec<String>,
    /// The Applications with these labels, as in `tier=web,env!=prod`
    #[arg(long, short = 'l', conflicts_with = "appnames")]
    selector: Option<String>,
    #[command(flatten)]
    namespace: Namespace,
}

impl ManyApps {
    async fn ids(&self, client: &Client, projects: &[String]) -> Result<Vec<AppId>> {
        if !self.appnames.is_empty() {
            return Ok(self.appnames.iter().map(|name| AppId::parse(name, &self.namespace)).collect());
        }
        // A variable that a script forgot to set must not select everything.
        let selector = self.selector.as_deref().unwrap_or_default().trim();
        ensure!(
            !selector.is_empty() || projects.iter().any(|it| !it.is_empty()),
            "name an Application, or pass --selector"
        );
        let route = route!("applications").with("selector", selector).with_all("projects", projects);
        let route = route.with("appNamespace", self.namespace.name());
        let apps = client.items(route.with("fields", "items.metadata.name,items.metadata.namespace")).await?;
        Ok(apps.iter().map(AppId::of).collect())
    }
}

#[derive(clap::Args)]
pub struct Refresh {
    /// Look at the repository and compare again first
    #[arg(long)]
    refresh: bool,
    /// Also render again, without the cache
    #[arg(long)]
    hard_refresh: bool,
}

impl Refresh {
    fn kind(&self) -> &'static str {
        match (self.hard_refresh, self.refresh) {
            (true, _) => "hard",
            (false, true) => "normal",
            (false, false) => "",
        }
    }
}

#[derive(clap::Args)]
pub struct Revisions {
    /// Use this revision in place of the target revision
    #[arg(long)]
    revision: Option<String>,
    /// A revision for each of --source-positions or --source-names
    #[arg(long, conflicts_with = "revision")]
    revisions: Vec<String>,
    /// Which sources the revisions are for, counting from 1
    #[arg(long, value_delimiter = ',', value_name = "POSITIONS")]
    source_positions: Vec<usize>,
    /// Which sources the revisions are for, by name
    #[arg(long, conflicts_with = "source_positions", value_name = "NAME")]
    source_names: Vec<String>,
}

impl Revisions {
    fn positions(&self, app: &Value) -> Result<Vec<usize>> {
        let named = self.source_names.iter().map(|name| Ok(source_named(&app["spec"], name)? + 1));
        let positions = named.chain(self.source_positions.iter().copied().map(Ok)).collect::<Result<Vec<_>>>()?;
        ensure!(positions.len() == self.revisions.len(), "give one --revisions for each source position or name");
        Ok(positions)
    }

    fn add_to(&self, route: Route, app: &Value) -> Result<Route> {
        let route = route.with_all("revision", &self.revision).with_all("revisions", &self.revisions);
        Ok(route.with_all("sourcePositions", self.positions(app)?))
    }
}

#[derive(clap::Args)]
pub struct WhichSource {
    /// Which of several sources, counting from 1
    #[arg(long, value_name = "POSITION")]
    source_position: Option<usize>,
}

impl WhichSource {
    /// The index in `sources`. None if the spec has a `source` instead.
    fn index(&self, spec: &Value, name: Option<&str>) -> Result<Option<usize>> {
        match (spec.list("sources").len(), self.source_position, name) {
            (0, None | Some(1), _) => Ok(None),
            (count, Some(position), _) if (1..=count).contains(&position) => Ok(Some(position - 1)),
            (count, Some(position), _) => bail!("there is no source {position}; the last is {}", count.max(1)),
            (_, None, Some(name)) => source_named(spec, name).map(Some),
            (1, None, None) => Ok(Some(0)),
            (count, None, None) => {
                bail!("the Application has {count} sources; pass --source-position or --source-name")
            }
        }
    }

    fn of<'a>(&self, spec: &'a mut Value, name: Option<&str>) -> Result<&'a mut Value> {
        match self.index(spec, name)? {
            Some(index) => spec.at_mut("sources").get_mut(index).context("there is no such source"),
            None => Ok(spec.at_mut("source")),
        }
    }
}

fn source_named(spec: &Value, name: &str) -> Result<usize> {
    let index = show::sources(spec).iter().position(|source| source.text("name") == name);
    index.with_context(|| format!("the Application has no source named {name}"))
}
