//! The `headway` command.

mod admin;
mod allocator;
mod appset;
mod check;
mod client;
mod demo;
mod documents;
mod install;
mod installation;
mod k8s_auth;
mod logging;
#[cfg(test)]
mod manual;
mod metrics;
mod offline;
mod place;
mod plugin_server;
mod preview;
mod reference;
mod render;
mod serve;
mod worker;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// Continuous delivery for Kubernetes that replaces Argo CD in place.
#[derive(Parser)]
#[command(version, args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Keep the Applications of a namespace in sync
    Serve(Box<serve::Args>),
    /// Show what would change if Headway took the place of a running Argo CD, and write nothing
    Check(check::Args),
    /// Print what Applications would deploy, with no cluster
    Render(render::Args),
    #[command(flatten)]
    Client(Box<headway_client::Command>),
    /// Work with ApplicationSets
    Appset(Box<headway_client::Group<appset::Command>>),
    /// Show what a change to a local repository would add, change and delete, with no cluster
    Preview(preview::Args),
    /// Print or apply the manifests that run Headway in a cluster
    Install(install::Args),
    /// Print the CustomResourceDefinitions, for a cluster that does not have Argo CD's
    Crds,
    /// Back up and restore an installation, and try health checks and actions
    Admin(admin::Args),
    /// Try Headway on a throwaway local cluster, in which no container runs
    Demo(demo::Args),
    /// Serve one config management plugin, as a sidecar
    PluginServer(plugin_server::Args),
    /// Print a credential for a cluster of AWS, Google Cloud or Azure
    K8sAuth(k8s_auth::Args),
    /// Print the script that lets a shell complete these commands
    Completion { shell: clap_complete::Shell },
    /// Print docs/commands.md
    #[command(hide = true)]
    Reference,
    #[command(hide = true)]
    Worker,
}

fn main() -> ExitCode {
    let options = std::env::var("ARGOCD_OPTS").unwrap_or_default();
    let words = match headway_client::normalize(&Cli::command(), plugin_server::command_line(), &options) {
        Ok(words) => words,
        Err(error) => return complain(&error, 2),
    };
    let result = match Cli::parse_from(words).command {
        Command::Serve(args) => block_on(serve::run(*args)),
        Command::Check(args) => {
            Ok(block_on(check::run(args)).unwrap_or_else(|error| complain(&error, check::UNCHECKED)))
        }
        Command::Render(args) => block_on(render::run(args)),
        Command::Client(command) => block_on(client::run(async |host| Ok(headway_client::run(*command, host).await))),
        Command::Appset(group) => block_on(client::run(async |host| appset::run(*group, host).await)),
        Command::Completion { shell } => print_completion(shell),
        Command::Preview(args) => {
            Ok(block_on(preview::run(args)).unwrap_or_else(|error| complain(&error, preview::TROUBLE)))
        }
        Command::Install(args) => block_on(install::run(args)),
        Command::Crds => print_crds(),
        Command::Admin(args) => block_on(admin::run(args)),
        Command::Demo(args) => block_on(demo::run(args)),
        Command::PluginServer(args) => block_on(plugin_server::run(args)),
        Command::K8sAuth(args) => block_on(k8s_auth::run(args)),
        Command::Reference => print(&reference::page(&Cli::command())),
        Command::Worker => worker::run(),
    };
    result.unwrap_or_else(|error| complain(&error, 1))
}

fn complain(error: &anyhow::Error, status: u8) -> ExitCode {
    eprintln!("error: {error}");
    error.chain().skip(1).for_each(|cause| eprintln!("  because: {cause}"));
    status.into()
}

/// Only for the commands that need a runtime: in a worker, its threads would count against the memory limit.
fn block_on(command: impl Future<Output = anyhow::Result<ExitCode>>) -> anyhow::Result<ExitCode> {
    allocator::runtime()?.block_on(command)
}

fn print_crds() -> anyhow::Result<ExitCode> {
    let documents: Vec<_> = headway_model::crds::definitions().iter().map(headway_model::yaml::to_string).collect();
    print(&documents.join("---\n"))
}

fn print_completion(shell: clap_complete::Shell) -> anyhow::Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "headway", &mut script);
    print(&String::from_utf8_lossy(&script))
}

fn print(text: &str) -> anyhow::Result<ExitCode> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(ExitCode::SUCCESS),
    }
}

#[test]
fn no_two_flags_of_a_command_clash() {
    Cli::command().debug_assert();
}
