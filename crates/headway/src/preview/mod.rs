//! `headway preview`: what a change to a local repository would do to the clusters.
//!
//! The repository is laid out at both revisions (`checkout`), except for sources that stay at a revision of their own
//! (`pinning`). Each side is expanded (`expand`) into a `world` of Applications, sets and objects. What leaves has a
//! `fate`. The `report` compares the two worlds, with a `diff` for each change, and is written out by `format`.

mod checkout;
mod diff;
mod expand;
mod fate;
mod format;
mod pinning;
mod report;
mod world;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use headway_sandbox::Interrupts;

use self::checkout::Checkout;
use self::expand::Expander;
use self::format::Format;
use self::pinning::Pinning;
use self::report::Report;
use crate::documents::Documents;
use crate::offline::{Flags, Workbench, temporary_folder};

/// The exit statuses are those of `diff`.
const DIFFERENT: u8 = 1;
pub const TROUBLE: u8 = 2;

#[derive(clap::Args)]
#[command(after_help = "The exit status is 0 if nothing would change, 1 if something would, and 2 on any error.")]
pub struct Args {
    /// The Applications and ApplicationSets to start from; `-` is standard input
    file: PathBuf,
    /// The revision that is deployed now
    #[arg(long, value_name = "REV")]
    base: String,
    /// The revision that would be deployed [default: the working tree]
    #[arg(long, value_name = "REV")]
    head: Option<String>,
    /// `markdown` suits a pull request
    #[arg(long, short, default_value = "text")]
    output: Format,
    #[command(flatten)]
    flags: Flags,
}

/// One of the two revisions, laid out.
struct Side {
    label: String,
    folder: PathBuf,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (more, scratch) = (args.flags.documents()?, temporary_folder()?);
    let from_input = (args.file == Path::new("-")).then(|| Documents::load(&args.file)).transpose()?;
    let mut interrupts = Interrupts::catch()?;
    let report = match interrupts.unless_interrupted(compare(&args, from_input, &more, scratch.path())).await {
        Ok(report) => report?,
        Err(interrupt) => return Ok(interrupt.exit_code()),
    };
    crate::print(&args.output.write(&report))?;
    if args.output == Format::Text {
        report.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    }
    report.errors.iter().for_each(|error| eprintln!("error: {error}"));
    Ok(match (report.errors.is_empty(), report.entries.is_empty()) {
        (false, _) => TROUBLE.into(),
        (true, false) => DIFFERENT.into(),
        (true, true) => ExitCode::SUCCESS,
    })
}

async fn compare(
    args: &Args,
    from_input: Option<Documents>,
    more: &Documents,
    scratch: &Path,
) -> anyhow::Result<Report> {
    let checkout = Checkout::find(&args.file, &args.flags, &args.base).await?;
    let base = lay_out(&checkout, Some(&args.base), scratch.join("base")).await?;
    let head = lay_out(&checkout, args.head.as_deref(), scratch.join("head")).await?;
    let pinning = Pinning::new(&checkout, &args.base, args.head.as_deref()).await?;

    let mut warnings = Vec::new();
    let mut tracked = checkout.path_of(&args.file).filter(|_| from_input.is_none());
    if let Some(path) = tracked.clone().filter(|path| !base.folder.join(path).exists()) {
        let is_new = head.folder.join(&path).exists() && (args.head.is_some() || checkout.has_staged(&path).await);
        if !is_new {
            warnings.push(format!("Git does not have {}, so it counts as deployed already", path.display()));
            tracked = None;
        }
    }
    let (mut before, mut after) = match &tracked {
        Some(path) => {
            let before = base.read(path).unwrap_or_else(|error| {
                warnings.push(format!("{error:#}; all that it holds is shown as added"));
                Documents::default()
            });
            (before, head.read(path)?)
        }
        None => from_input.map_or_else(|| Documents::load(&args.file), Ok).map(|it| (it.clone(), it))?,
    };
    before.extend(more.clone());
    after.extend(more.clone());
    let has_roots = |documents: &&Documents| !documents.applications.is_empty() || !documents.sets.is_empty();
    let roots = [&after, &before].into_iter().find(has_roots);
    let home = expand::home_of(
        roots.with_context(|| format!("{} holds no Application or ApplicationSet", args.file.display()))?,
    );

    let workbench = Workbench::new(&args.flags, checkout.folders_in(&base.folder), &before)?;
    let base_world = Expander::new(&workbench, &pinning, &home, None).expand(before).await;
    let workbench = Workbench::new(&args.flags, checkout.folders_in(&head.folder), &after)?;
    let head_world = Expander::new(&workbench, &pinning, &home, Some(&base_world)).expand(after).await;

    if let Some(name) = &args.flags.app {
        let is_known = [&base_world, &head_world].iter().flat_map(|it| it.nodes.keys()).any(|id| id.name == *name);
        ensure!(is_known, "{} leads to no Application {name} at either revision", args.file.display());
    }
    if !pinning.is_followed() {
        let folder = checkout.root.display();
        warnings.push(format!("no source follows the repository in {folder}; if one should, add --repo URL={folder}"));
    }
    let mut report = Report::new(base.label, head.label, &base_world, &head_world, args.flags.app.as_deref());
    report.warnings.extend(warnings);
    Ok(report)
}

async fn lay_out(checkout: &Checkout, revision: Option<&str>, folder: PathBuf) -> anyhow::Result<Side> {
    let Some(revision) = revision else {
        checkout.copy_working_tree(&folder).await?;
        return Ok(Side { label: "the working tree".to_owned(), folder });
    };
    let commit = checkout.resolve(revision).await?;
    checkout.export(&commit, &folder).await?;
    let label = if commit.starts_with(revision) { format!("{commit:.7}") } else { format!("{revision} ({commit:.7})") };
    Ok(Side { label, folder })
}

impl Side {
    /// A file that this revision lacks declares nothing.
    fn read(&self, path: &Path) -> anyhow::Result<Documents> {
        let Ok(file) = self.folder.join(path).canonicalize() else { return Ok(Documents::default()) };
        let (name, at) = (path.to_string_lossy(), || format!("at {}", self.label));
        ensure!(file.starts_with(self.folder.canonicalize()?), "{name} is a link out of the repository {}", at());
        Documents::load_as(&file, &name).map_err(|error| anyhow::anyhow!("{}: {error:#}", at()))
    }
}
