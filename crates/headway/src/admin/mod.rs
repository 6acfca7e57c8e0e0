//! `headway admin`, for what needs no server.

mod export;
mod import;
mod notifications;
mod settings;
mod store;

use std::process::ExitCode;

pub use settings::CustomizationFlags;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(subcommand)]
    topic: Topic,
}

#[derive(clap::Subcommand)]
enum Topic {
    /// Back up the settings, credentials, projects, Applications and ApplicationSets, in Argo CD's format
    Export(export::Args),
    /// Restore a backup of Headway's or of Argo CD's
    Import(import::Args),
    /// Try the triggers and templates of notifications
    Notifications(Box<notifications::Args>),
    /// Try the settings of argocd-cm, with no cluster
    Settings(settings::Args),
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    match args.topic {
        Topic::Export(args) => export::run(args).await,
        Topic::Import(args) => import::run(args).await,
        Topic::Notifications(args) => notifications::run(*args).await,
        Topic::Settings(args) => settings::run(args).await,
    }
}
