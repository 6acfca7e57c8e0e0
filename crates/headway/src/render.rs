//! `headway render`: what Applications would deploy, worked out by the controller's code with no cluster.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use futures::{StreamExt, stream};
use headway_sandbox::Interrupts;

use crate::documents::Documents;
use crate::offline::{APPLICATIONS_AT_ONCE, Flags, Format, Workbench};

#[derive(clap::Args)]
pub struct Args {
    /// Applications, and any repository Secrets that they need; `-` is standard input
    file: PathBuf,
    /// `json` prints one array
    #[arg(long, short, default_value = "yaml")]
    output: Format,
    #[command(flatten)]
    flags: Flags,
}

pub async fn run(Args { file, output, flags }: Args) -> anyhow::Result<ExitCode> {
    let mut documents = Documents::load(&file)?;
    documents.extend(flags.documents()?);
    for set in documents.sets.iter().filter(|_| flags.app.is_none()) {
        let name = set.name();
        eprintln!("warning: the ApplicationSet {name} is left out; `headway appset generate` prints its Applications");
    }
    ensure!(!documents.applications.is_empty(), "{} holds no Application", file.display());
    let all: Vec<_> = documents.applications.iter().collect();
    let applications = flags.choose(&all, &format!("{} holds", file.display()))?;

    let mut interrupts = Interrupts::catch()?;
    let workbench = Workbench::new(&flags, flags.repos.clone(), &documents)?;
    let renders = stream::iter(&applications).map(|app| workbench.render(app)).buffered(APPLICATIONS_AT_ONCE);
    let results: Vec<_> = match interrupts.unless_interrupted(renders.collect()).await {
        Ok(results) => results,
        Err(interrupt) => return Ok(interrupt.exit_code()),
    };
    for (name, result) in applications.iter().map(|app| app.name()).zip(&results) {
        match result {
            Ok(targets) => {
                targets.notices.iter().for_each(|it| eprintln!("warning: Application {name}: {}", it.message))
            }
            Err(error) => eprintln!("error: Application {name}: {error}"),
        }
    }
    // Part of the objects could be mistaken for all of them.
    if results.iter().any(Result::is_err) {
        return Ok(ExitCode::FAILURE);
    }
    crate::print(&output.write(results.iter().flatten().flat_map(|targets| targets.as_written()).collect()))
}
