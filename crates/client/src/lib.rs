//! The commands that talk to the API. Their verbs, flags, output and exit codes are those of `argocd`.

#[macro_use]
mod output;
#[macro_use]
mod api;

mod account;
mod app;
pub mod appset;
mod cluster;
mod config;
mod connection;
mod fields;
mod input;
mod login;
mod outage;
mod project;
mod repo;
mod rollout;
mod spelling;
mod sso;
mod trust;
mod version;
mod why;
mod words;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use futures::future::LocalBoxFuture;
use serde_json::Value;

pub use api::{Body, Transport};
pub use connection::{Connection, Kube};
pub use words::normalize;

/// The exit code of a command that could not do its work.
const TROUBLE: u8 = 20;

/// What the commands need from the rest of the program.
pub trait Host {
    /// The API, running in this process.
    fn core<'a>(&'a self, kube: &'a Kube) -> LocalBoxFuture<'a, Result<Box<dyn Transport>>>;
    /// What the API would answer, from the ApplicationSet alone.
    fn rollout<'a>(&'a self, kube: &'a Kube, set: &'a str) -> LocalBoxFuture<'a, Result<Value>>;
    /// Likewise.
    fn approve<'a>(&'a self, kube: &'a Kube, set: &'a str, only: Option<&'a str>) -> LocalBoxFuture<'a, Result<Value>>;
    fn render(&self, request: LocalSource) -> LocalBoxFuture<'_, Result<LocalRender>>;
    /// The `server` and `config` of a cluster, as the API takes them.
    fn enrol<'a>(&'a self, kube: &'a Kube, access: Access<'a>) -> LocalBoxFuture<'a, Result<Value>>;
}

/// An Application whose source is to be read from a folder.
pub struct LocalSource {
    pub app: Value,
    /// Stands for the repository.
    pub root: PathBuf,
    pub kustomize_options: String,
}

pub struct LocalRender {
    /// Hooks included.
    pub as_written: Vec<Value>,
    /// With their namespaces filled in, and without hooks.
    pub as_applied: Vec<Value>,
}

/// How Headway is to log in to a cluster that is being added.
pub enum Access<'a> {
    /// With credentials that the caller has.
    Given,
    ExistingAccount {
        namespace: &'a str,
        name: &'a str,
    },
    /// With rights in these namespaces, or everywhere if there are none.
    NewAccount {
        namespace: &'a str,
        namespaces: &'a [String],
    },
}

#[derive(clap::Args)]
pub struct Group<C: clap::Subcommand> {
    #[command(subcommand)]
    pub command: C,
    #[command(flatten)]
    pub connection: Connection,
}

#[derive(clap::Args)]
pub struct Single<A: clap::Args> {
    #[command(flatten)]
    args: A,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Log in to a server, and make it the current context
    Login(Single<login::Login>),
    /// Log in to the current context again
    Relogin(Single<login::Credentials>),
    /// End the session of a context
    Logout(Single<login::Logout>),
    /// List the servers you have logged in to, or switch to one
    #[command(alias = "ctx")]
    Context(Single<login::Switch>),
    /// Keep --prompts-enabled in the config file
    Configure(Connection),
    /// Create, compare, sync and inspect Applications
    App(Box<Group<app::Command>>),
    /// Say what an Application or an ApplicationSet waits for, and what would end the wait
    Why(Single<why::Why>),
    /// Follow and approve the rollouts of ApplicationSets
    Rollout(Group<rollout::Command>),
    /// Manage projects, their roles and their sync windows
    Proj(Box<Group<project::Command>>),
    /// Manage repositories
    Repo(Box<Group<repo::Repo>>),
    /// Manage credentials for all repositories under a URL
    Repocreds(Box<Group<repo::Templates>>),
    /// Manage the clusters that Applications deploy to
    Cluster(Box<Group<cluster::Command>>),
    /// Manage the TLS certificates and SSH host keys of repository servers
    Cert(Group<trust::Cert>),
    /// Manage the keys that may sign commits
    Gpg(Group<trust::Gpg>),
    /// Manage local accounts, passwords and tokens
    Account(Group<account::Command>),
    /// Print the versions of this program and of the server
    Version(Single<version::Version>),
}

pub async fn run(command: Command, host: &dyn Host) -> ExitCode {
    conclude(dispatch(command, host).await)
}

async fn dispatch(command: Command, host: &dyn Host) -> Result<()> {
    match command {
        Command::Login(it) => login::login(it.args, it.connection, host).await,
        Command::Relogin(it) => login::relogin(it.args, it.connection).await,
        Command::Logout(it) => login::logout(it.args, it.connection).await,
        Command::Context(it) => login::switch(it.args, &it.connection),
        Command::Configure(connection) => login::configure(&connection),
        Command::App(it) => app::run(it.command, &it.connection.open(host).await?, host).await,
        Command::Why(it) => why::run(it.args, &it.connection.open(host).await?).await,
        Command::Rollout(it) => rollout::run(it.command, it.connection, host).await,
        Command::Proj(it) => project::run(it.command, &it.connection.open(host).await?).await,
        Command::Repo(it) => repo::repo(it.command, &it.connection.open(host).await?).await,
        Command::Repocreds(it) => repo::templates(it.command, &it.connection.open(host).await?).await,
        Command::Cluster(it) => cluster::run(it.command, &it.connection, host).await,
        Command::Cert(it) => trust::cert(it.command, &it.connection.open(host).await?).await,
        Command::Gpg(it) => trust::gpg(it.command, &it.connection.open(host).await?).await,
        Command::Account(it) => account::run(it.command, &it.connection, host).await,
        Command::Version(it) => version::run(it.args, &it.connection, host).await,
    }
}

/// An outcome that has an exit code of its own. An empty message is not printed.
#[derive(Debug, thiserror::Error)]
#[error("{1}")]
struct Exit(u8, String);

fn conclude(result: Result<()>) -> ExitCode {
    let Err(error) = result else { return ExitCode::SUCCESS };
    if !error.to_string().is_empty() {
        note!("error: {error}");
        error.chain().skip(1).for_each(|cause| note!("  because: {cause}"));
    }
    error.downcast_ref::<Exit>().map_or(TROUBLE, |exit| exit.0).into()
}
