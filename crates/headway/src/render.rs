//! `headway render`: what Applications would deploy, worked out by the controller's code with no cluster.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, anyhow, bail, ensure};
use futures::{StreamExt, stream};
use headway_model::application::Application;
use headway_model::desired::Rendered;
use headway_model::settings::Settings;
use headway_model::yaml;
use headway_plan::offline::Offline;
use headway_plan::target::{Claimant, Targets};
use headway_render::{Options, Recorded, Renderer, Request, Surroundings};
use headway_sandbox::Interrupts;
use serde_json::Value;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use crate::documents::Documents;
use crate::plugin_server::PluginFlags;

const MAX_FILE_BYTES: u64 = 64 << 20;
const APPLICATIONS_AT_ONCE: usize = 32;

#[derive(clap::Args)]
pub struct Args {
    /// Applications, and any repository Secrets that they need; `-` is standard input
    file: PathBuf,
    /// Render only the Application of this name
    #[arg(long, value_name = "NAME")]
    app: Option<String>,
    /// Use this folder's working tree for this repository, whatever the revision
    #[arg(long = "repo", value_name = "URL=DIR", value_parser = url_and_folder)]
    repos: Vec<(String, PathBuf)>,
    /// Refuse whatever is remote and not given by --repo
    #[arg(long)]
    offline: bool,
    /// `json` prints one array
    #[arg(long, short, default_value = "yaml")]
    output: Format,
    /// A file that holds the ConfigMap argocd-cm
    #[arg(long, value_name = "FILE")]
    argocd_cm_path: Option<PathBuf>,
    #[command(flatten)]
    plugins: PluginFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Yaml,
    Json,
}

fn url_and_folder(text: &str) -> Result<(String, PathBuf), String> {
    // Either side may hold a `=`, so the folder is the first remainder that exists.
    let splits = text.match_indices('=').map(|(at, _)| (&text[..at], Path::new(&text[at + 1..])));
    let (url, folder) =
        splits.clone().find(|(_, folder)| folder.is_dir()).ok_or_else(|| match splits.clone().next() {
            Some((_, folder)) => format!("{} is not a folder", folder.display()),
            None => "write the repository's URL, then `=`, then a folder".to_owned(),
        })?;
    Ok((url.to_owned(), folder.canonicalize().map_err(|error| error.to_string())?))
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut documents = read(&args.file)?;
    if let Some(path) = &args.argocd_cm_path {
        let config_map = read(path)?.into_settings();
        documents.settings = Some(config_map.with_context(|| format!("{} holds no ConfigMap", path.display()))?);
    }
    let settings = Arc::new(Settings::from_config_map(&documents.settings.take().unwrap_or_default()));
    if let Some(invalid) = settings.invalid.iter().find(|invalid| invalid.stops_syncs()) {
        bail!("{invalid}");
    }
    let applications = choose(&documents, &args)?;
    let surroundings =
        Surroundings { settings, repositories: Arc::new(documents.repositories.clone()), ..Surroundings::default() };

    let mut interrupts = Interrupts::catch()?;
    let data_dir = tempfile::Builder::new().prefix("headway-").tempdir().context("cannot make a temporary folder")?;
    let stop = CancellationToken::new();
    let _stop_on_return = stop.clone().drop_guard();
    let options = Options {
        offline: args.offline,
        patient: true,
        local: args.repos,
        worker: std::env::current_exe().ok(),
        plugins: args.plugins.config()?,
        ..Options::default()
    };
    let renderer = Renderer::new(data_dir.path(), options, stop)?;
    let renders = stream::iter(&applications).map(|app| objects_of(app, &renderer, &surroundings));
    let results: Vec<_> = match interrupts.unless_interrupted(renders.buffered(APPLICATIONS_AT_ONCE).collect()).await {
        Ok(results) => results,
        Err(interrupt) => return Ok(interrupt.exit_code()),
    };

    let failures =
        applications.iter().zip(&results).filter_map(|(app, result)| Some((app.name(), result.as_ref().err()?)));
    // Part of the objects could be mistaken for all of them.
    if failures.map(|(name, error)| eprintln!("error: Application {name}: {error}")).count() > 0 {
        return Ok(ExitCode::FAILURE);
    }
    let objects: Vec<Value> = results.into_iter().flatten().flatten().collect();
    crate::print(&match args.output {
        Format::Yaml => objects.iter().map(yaml::to_string).collect::<Vec<_>>().join("---\n"),
        Format::Json => format!("{:#}\n", Value::from(objects)),
    })
}

fn read(path: &Path) -> anyhow::Result<Documents> {
    let reader: std::io::Result<Box<dyn Read>> = if path == Path::new("-") {
        Ok(Box::new(std::io::stdin()))
    } else {
        std::fs::File::open(path).map(|file| Box::new(file) as _)
    };
    let mut bytes = Vec::new();
    reader
        .and_then(|reader| reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(bytes.len() as u64 <= MAX_FILE_BYTES, "{} is over {} MiB; split it", path.display(), MAX_FILE_BYTES >> 20);
    Documents::read(&path.to_string_lossy(), &bytes)
}

fn choose<'a>(documents: &'a Documents, args: &Args) -> anyhow::Result<Vec<&'a Application>> {
    let (file, all) = (args.file.display(), &documents.applications);
    if args.app.is_none() {
        documents
            .sets
            .iter()
            .for_each(|name| eprintln!("warning: the ApplicationSet {name} is left out; sets are not supported yet"));
    }
    ensure!(!all.is_empty(), "{file} holds no Application");
    let chosen: Vec<_> = all.iter().filter(|app| args.app.as_ref().is_none_or(|name| app.name() == name)).collect();
    let names = || all.iter().map(Application::name).collect::<Vec<_>>().join(", ");
    ensure!(
        !chosen.is_empty(),
        "{file} holds no Application {}; it holds {}",
        args.app.as_deref().unwrap_or_default(),
        names()
    );
    Ok(chosen)
}

async fn objects_of(app: &Application, renderer: &Renderer, surroundings: &Surroundings) -> anyhow::Result<Vec<Value>> {
    ensure!(
        app.spec.source_hydrator.is_none(),
        "`sourceHydrator` is not supported; point `source` at the hydrated branch"
    );
    let rendered = render(app, renderer, surroundings).await?;
    let kinds = Offline::new(&surroundings.settings, app.spec.destination.server());
    let targets = Targets::resolve(&rendered.manifests, Claimant::of(app, &surroundings.settings), &kinds);
    targets.notices.iter().for_each(|notice| eprintln!("warning: Application {}: {}", app.name(), notice.message));
    Ok(targets.as_written())
}

async fn render(app: &Application, renderer: &Renderer, surroundings: &Surroundings) -> anyhow::Result<Arc<Rendered>> {
    let changed = Arc::new(Notify::new());
    let request = Request::of(app, app.spec.sources().to_vec(), &surroundings.settings);
    let feed = renderer.follow(request, surroundings.clone(), Recorded::default(), changed.clone());
    loop {
        let desired = feed.current();
        match desired.outcome.filter(|_| desired.settled) {
            Some(outcome) => return outcome.map_err(|failure| anyhow!(failure.message)),
            None => changed.notified().await,
        }
    }
}
