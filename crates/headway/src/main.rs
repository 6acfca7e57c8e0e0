//! The `headway` command.

mod demo;
mod documents;
mod logging;
mod render;
mod serve;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Continuous delivery for Kubernetes that replaces Argo CD in place.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Keep the Applications of a namespace in sync
    Serve(serve::Args),
    /// Print what Applications would deploy, with no cluster
    Render(render::Args),
    /// Print the CustomResourceDefinitions, for a cluster that does not have Argo CD's
    Crds,
    /// Try Headway on a throwaway local cluster, in which no container runs
    Demo(demo::Args),
}

#[tokio::main]
async fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Serve(args) => serve::run(args).await,
        Command::Render(args) => render::run(args).await,
        Command::Crds => print_crds(),
        Command::Demo(args) => demo::run(args).await,
    };
    result.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        error.chain().skip(1).for_each(|cause| eprintln!("  because: {cause}"));
        ExitCode::FAILURE
    })
}

fn print_crds() -> anyhow::Result<ExitCode> {
    let documents: Vec<_> = headway_model::crds::definitions().iter().map(headway_model::yaml::to_string).collect();
    print(&documents.join("---\n"))
}

fn print(text: &str) -> anyhow::Result<ExitCode> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(ExitCode::SUCCESS),
    }
}
