//! Measures `headway serve` on a local control plane. It prints figures, and judges none of them.

mod api;
mod clusters;
mod fairness;
mod figures;
mod floor;
mod monorepo;
mod rollout;
mod stage;
mod throttled;
mod unrelated;
mod usage;
mod workload;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};
use headway_sandbox::Interrupts;
use serde::Serialize;

use figures::Figures;
use workload::Tool;

/// Measures Headway on a local control plane, beside the floor: a bare client that does only the unavoidable work.
#[derive(Parser, Serialize)]
#[command(name = "cargo xtask bench", bin_name = "cargo xtask bench")]
struct Options {
    /// What to measure
    #[arg(value_enum, default_value = "rollout")]
    cases: Vec<Case>,
    /// How many Applications
    #[arg(long, default_value_t = 1000, value_parser = at_least_one)]
    apps: usize,
    /// What renders them
    #[arg(long, value_enum, default_value = "plain")]
    tool: Tool,
    /// How many objects, in the case `unrelated`
    #[arg(long, default_value_t = 50_000)]
    objects: usize,
    /// How many files, in the case `monorepo`
    #[arg(long, default_value_t = 100_000, value_parser = at_least_one)]
    files: usize,
    /// How many clusters, in the case `clusters`
    #[arg(long, default_value_t = 50, value_parser = at_least_one)]
    clusters: usize,
    /// Each figure is the median of this many runs
    #[arg(long, default_value_t = 1, value_parser = at_least_one)]
    runs: usize,
    /// Install the CRDs of these files, such as Argo CD's, in place of Headway's own
    #[arg(long, value_name = "FILE", num_args = 1..)]
    crds: Vec<PathBuf>,
    /// The program to measure
    #[arg(long, value_name = "FILE", default_value = env!("CARGO_BIN_EXE_headway"), hide_default_value = true)]
    binary: PathBuf,
    /// Print JSON in place of the table
    #[arg(long)]
    #[serde(skip)]
    json: bool,
    /// Cargo passes it.
    #[arg(long = "bench", hide = true)]
    #[serde(skip)]
    is_asked_for: bool,
}

#[derive(Clone, Copy, Debug, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
enum Case {
    /// A first sync, a commit that changes all, one that changes one, rest, a restart, and the API's list
    Rollout,
    /// One small change during a fleet's rollout, and among another team's slow charts
    Fairness,
    /// A first sync while the API server turns some writes away
    Throttled,
    /// The memory taken by ConfigMaps and Secrets that no Application manages
    Unrelated,
    /// A commit to a repository with many files and a long history
    Monorepo,
    /// What each further cluster costs
    Clusters,
}

fn at_least_one(text: &str) -> Result<usize, std::num::ParseIntError> {
    text.parse().map(std::num::NonZeroUsize::get)
}

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    // `cargo test --all-targets` runs this too.
    if !options.is_asked_for {
        return Ok(ExitCode::SUCCESS);
    }
    anyhow::ensure!(cfg!(target_os = "linux"), "the benchmark reads /proc; run it on Linux");
    tokio::runtime::Runtime::new()?.block_on(async {
        match Interrupts::catch()?.unless_interrupted(measure(&options)).await {
            Ok(measured) => measured.map(|()| ExitCode::SUCCESS),
            Err(interrupt) => Ok(interrupt.exit_code()),
        }
    })
}

async fn measure(options: &Options) -> Result<()> {
    let (machine, mut figures) = (usage::Machine::now()?, Figures::default());
    for run in 1..=options.runs {
        for case in &options.cases {
            eprintln!("{case:?}, run {run} of {}", options.runs);
            let measured = match case {
                Case::Rollout => rollout::measure(options, &mut figures).await,
                Case::Fairness => fairness::measure(options, &mut figures).await,
                Case::Throttled => throttled::measure(options, &mut figures).await,
                Case::Unrelated => unrelated::measure(options, &mut figures).await,
                Case::Monorepo => monorepo::measure(options, &mut figures).await,
                Case::Clusters => clusters::measure(options, &mut figures).await,
            };
            measured.with_context(|| format!("the case {case:?} did not come to an end"))?;
        }
    }
    if options.json {
        println!("{:#}", serde_json::json!({"options": options, "machine": machine, "figures": figures.rows()}));
    } else {
        let Options { apps, tool, runs, .. } = options;
        println!("Applications: {apps} ({tool:?}). Runs: {runs}. {machine}.\n\n{figures}");
    }
    Ok(())
}
