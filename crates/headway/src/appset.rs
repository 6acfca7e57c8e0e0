//! `headway appset`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::ensure;
use futures::{StreamExt, stream};
use headway_client::{Group, Host};
use headway_generate::Skipped;
use headway_model::names::API_VERSION;
use headway_sandbox::Interrupts;
use serde_json::json;

use crate::documents::Documents;
use crate::offline::{APPLICATIONS_AT_ONCE, Flags, Format, Workbench};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print the Applications that ApplicationSets would make, with no cluster unless --server or --core is given
    Generate(GenerateArgs),
    #[command(flatten)]
    Served(headway_client::appset::Command),
}

#[derive(clap::Args)]
pub struct GenerateArgs {
    /// ApplicationSets, and any Secrets and ConfigMaps that they need; `-` is standard input
    file: PathBuf,
    /// `json` prints one array
    #[arg(long, short, default_value = "yaml")]
    output: Format,
    /// The namespace of those that name none
    #[arg(long, short = 'N', value_name = "NAMESPACE")]
    appset_namespace: Option<String>,
    #[command(flatten)]
    flags: Flags,
}

pub async fn run(Group { command, connection }: Group<Command>, host: &dyn Host) -> anyhow::Result<ExitCode> {
    match command {
        Command::Generate(args) if connection.is_named() && !args.flags.are_given() => {
            let (file, namespace) = (args.file.to_string_lossy(), args.appset_namespace.as_deref());
            let applications = headway_client::appset::generate(&file, namespace, &connection, host).await?;
            crate::print(&args.output.write(applications))
        }
        Command::Generate(args) => generate(args).await,
        Command::Served(command) => Ok(headway_client::appset::run(command, &connection, host).await),
    }
}

async fn generate(GenerateArgs { file, output, appset_namespace, flags }: GenerateArgs) -> anyhow::Result<ExitCode> {
    let mut documents = Documents::load(&file)?;
    documents.extend(flags.documents()?);
    ensure!(!documents.sets.is_empty(), "{} holds no ApplicationSet of {API_VERSION}", file.display());
    for set in documents.sets.iter_mut().filter(|set| set.metadata.namespace.is_none()) {
        set.metadata.namespace.clone_from(&appset_namespace);
    }
    let documents = Arc::new(documents);

    let mut interrupts = Interrupts::catch()?;
    let workbench = Workbench::new(&flags, flags.repos.clone(), &documents)?;
    let work = stream::iter(&documents.sets).map(|set| workbench.generate(set, &documents));
    let results: Vec<_> = match interrupts.unless_interrupted(work.buffered(APPLICATIONS_AT_ONCE).collect()).await {
        Ok(results) => results,
        Err(interrupt) => return Ok(interrupt.exit_code()),
    };
    for (set, result) in documents.sets.iter().map(|set| set.name()).zip(&results) {
        match result {
            Ok(generated) => {
                let warnings = generated.warnings.iter().cloned().chain(generated.skipped.iter().map(describe));
                warnings.for_each(|warning| eprintln!("warning: ApplicationSet {set}: {warning}"));
            }
            Err(error) => eprintln!("error: ApplicationSet {set}: {error}"),
        }
    }
    // Part of the Applications could be mistaken for all of them.
    if results.iter().any(Result::is_err) {
        return Ok(ExitCode::FAILURE);
    }
    let all: Vec<_> = results.iter().flatten().flat_map(|generated| generated.applications.iter()).collect();
    ensure!(!all.is_empty() || results.iter().flatten().all(|it| it.skipped.is_empty()), "no Application is valid");
    let chosen = flags.choose(&all, &format!("{} generates", file.display()))?;
    crate::print(&output.write(chosen.into_iter().map(|app| json!(app)).collect()))
}

pub fn describe(Skipped { name, reason }: &Skipped) -> String {
    format!("the Application {name:?} is skipped: {reason}")
}
