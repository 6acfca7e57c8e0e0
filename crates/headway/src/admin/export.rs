//! `headway admin export`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use headway_plan::backup::{self, Part};

use super::store::StoreFlags;

#[derive(clap::Args)]
pub struct Args {
    /// The file to write, which only its owner may read; `-` is standard output
    #[arg(long, short, value_name = "FILE", default_value = "-")]
    out: PathBuf,
    /// Add the settings that Argo CD's format leaves out, such as argocd-cmd-params-cm and the notifications.
    /// Argo CD's import fails on those that exist
    #[arg(long)]
    all_settings: bool,
    #[command(flatten)]
    store: StoreFlags,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let store = args.store.connect().await?;
    let (mut objects, mut left_out) = (Vec::new(), Vec::new());
    for (id, object) in store.read_all().await? {
        if args.all_settings || id.part(&object) == Part::Standard {
            objects.push(id.portable(object, &store.home));
        } else if object["data"].is_object() {
            left_out.push(id.name);
        }
    }
    ensure!(!objects.is_empty(), "the namespace {} holds nothing to export; name another with --namespace", store.home);
    let text = backup::write(objects.iter());
    if args.out == Path::new("-") {
        // A reader that has gone away has no backup, so a broken pipe is an error too.
        let mut output = io::stdout().lock();
        output.write_all(text.as_bytes()).and_then(|()| output.flush()).context("cannot write the backup")?;
    } else {
        replace(&args.out, text.as_bytes()).with_context(|| format!("cannot write {}", args.out.display()))?;
    }
    if !left_out.is_empty() {
        eprintln!("note: Argo CD's format leaves out {}; --all-settings adds them", left_out.join(", "));
    }
    Ok(ExitCode::SUCCESS)
}

/// In one step and with mode 0600, so that a failure leaves the last backup whole and nobody else ever reads this one.
fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        return std::fs::write(path, content);
    }
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new("/")))?;
    file.write_all(content)?;
    file.as_file().sync_all()?;
    file.persist(&path).map(drop).map_err(|error| error.error)
}
