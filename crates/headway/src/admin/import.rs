//! `headway admin import`. Scripts read what Argo CD's command prints, so the lines about objects are the same.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, bail, ensure};
use clap::builder::BoolishValueParser;
use futures::StreamExt;
use headway_cluster::{ApiError, Restraint};
use headway_model::names::STATUS_FIELD_MANAGER;
use headway_plan::backup::{self, Backup, Id, Kind, Options};
use headway_plan::diff::mask_secret_values;
use serde_json::{Value, json};

use super::store::{Store, StoreFlags, collection, path};

const MAX_BYTES: u64 = 2 << 30;
const WRITES_AT_ONCE: usize = 8;
const TRIES: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    /// The backup; `-` is standard input
    source: PathBuf,
    /// Delete the credentials, projects, Applications and ApplicationSets that the backup lacks. What they have
    /// deployed stays
    #[arg(long)]
    prune: bool,
    /// Print what would be done, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Also print what is unchanged
    #[arg(long)]
    verbose: bool,
    /// End the Applications' operations, and restore none
    #[arg(long)]
    stop_operation: bool,
    /// Overwrite an object that someone changes during the import
    #[arg(long)]
    override_on_conflict: bool,
    /// Keep the tracking annotation and label of an object that has them
    #[arg(long)]
    ignore_tracking: bool,
    /// Neither restore nor prune the objects with this label
    #[arg(long, value_name = "KEY=VALUE", value_parser = label)]
    skip_resources_with_label: Option<(String, String)>,
    /// Ask before each deletion
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_parser = BoolishValueParser::new())]
    prompts_enabled: Option<bool>,
    #[command(flatten)]
    store: StoreFlags,
}

fn label(text: &str) -> Result<(String, String), &'static str> {
    let pair = text.split_once('=').filter(|(key, value)| !key.is_empty() && !value.is_empty());
    pair.map(|(key, value)| (key.to_owned(), value.to_owned())).ok_or("write KEY=VALUE")
}

struct Import<'a> {
    args: &'a Args,
    store: &'a Store,
    /// Ends each line.
    mode: &'static str,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (began, bytes) = (Instant::now(), read(&args.source)?);
    let mut store = args.store.connect().await?;
    if args.dry_run {
        store.api.restrain(Restraint::OnlyReads);
    }
    let refusal = || format!("nothing was imported from {}", args.source.display());
    let backup = Backup::read(&bytes, &store.home).with_context(refusal)?;
    if let Some(parameters) = backup.objects.get(&store.parameters()) {
        store.follow(&args.store, parameters)?;
    }
    let import = Import { args: &args, store: &store, mode: if args.dry_run { " (dry run)" } else { "" } };
    let live = store.read_all().await?;
    let is_surplus =
        |(id, live): &(&Id, &Value)| !backup.objects.contains_key(*id) && id.is_prunable(live) && !import.skips(live);
    // A set goes before the Applications that it would make again, and they go before what they need.
    let surplus: Vec<_> = live.iter().rev().filter(is_surplus).collect();
    if args.prune && !surplus.is_empty() {
        backup.vouches_for_lack_of(surplus.iter().map(|(id, _)| *id)).with_context(refusal)?;
    }

    say(&format!("import process started {}", store.home));
    let mut failures = 0;
    for kind in Kind::ALL {
        // Without its settings or clusters, an Application or a set could take what it has deployed for unwanted.
        if failures > 0 && kind == Kind::AppProject {
            bail!("no project, Application or ApplicationSet was imported, since they need all of the above");
        }
        failures += import.restore_all(kind, &backup, &live).await;
    }
    ensure!(failures == 0, "{failures} of the objects could not be imported, and nothing was pruned");
    for (id, live) in surplus {
        import.offer_to_prune(id, live).await.with_context(|| format!("cannot prune {id}, so pruning stops there"))?;
    }
    say(&format!(
        "Import process completed successfully in namespace {}, duration: {:.1?}",
        store.home,
        began.elapsed()
    ));
    Ok(ExitCode::SUCCESS)
}

fn read(source: &Path) -> anyhow::Result<Vec<u8>> {
    let (mut bytes, failure) = (Vec::new(), || format!("cannot read {}", source.display()));
    let input: Box<dyn Read> = if source == Path::new("-") {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(source).with_context(failure)?)
    };
    let length = input.take(MAX_BYTES).read_to_end(&mut bytes).with_context(failure)?;
    ensure!((length as u64) < MAX_BYTES, "{} is larger than {} GiB", source.display(), MAX_BYTES >> 30);
    Ok(bytes)
}

/// A reader that has gone away must not stop an import half way.
fn say(line: &str) {
    let _ = writeln!(io::stdout(), "{line}");
}

impl Import<'_> {
    fn skips(&self, object: &Value) -> bool {
        let label = self.args.skip_resources_with_label.as_ref();
        label.is_some_and(|(key, value)| object["metadata"]["labels"][key].as_str() == Some(value))
    }

    /// Returns how many have failed.
    async fn restore_all(&self, kind: Kind, backup: &Backup, live: &BTreeMap<Id, Value>) -> usize {
        let objects = backup.objects.iter().filter(|(id, _)| id.kind == kind);
        let restorations =
            objects.map(|(id, saved)| async move { (id, saved, self.restore(id, saved, live.get(id)).await) });
        let (mut outcomes, mut failures) = (futures::stream::iter(restorations).buffered(WRITES_AT_ONCE), 0);
        while let Some((id, saved, outcome)) = outcomes.next().await {
            match outcome {
                Ok(line) => line.iter().for_each(|line| say(line)),
                Err(error) => {
                    let objects: Vec<_> =
                        [saved].into_iter().chain(live.get(id)).filter(|_| kind == Kind::Secret).collect();
                    let cause = mask_secret_values(&error.to_string(), &objects);
                    eprintln!("error: cannot import {id} in namespace {}: {cause}", id.namespace);
                    failures += 1;
                }
            }
        }
        failures
    }

    /// Returns the line to print.
    async fn restore(&self, id: &Id, saved: &Value, listed: Option<&Value>) -> anyhow::Result<Option<String>> {
        let Self { args, store, mode } = *self;
        let placed = format!("{id} in namespace {}", id.namespace);
        if self.skips(saved) {
            return Ok(Some(format!("Skipping {placed}")));
        } else if !store.covers(id) {
            eprintln!(
                "warning: {placed} is skipped; list its namespace in --{}-namespaces",
                id.kind.name().to_lowercase()
            );
            return Ok(None);
        }
        let options = Options { stops_operations: args.stop_operation, keeps_tracking: args.ignore_tracking };
        let mut live = match listed {
            None if id.kind < Kind::Application => store.get(id).await?,
            listed => listed.cloned(),
        };
        for _ in 0..TRIES {
            let written = match live.as_ref().map(|live| backup::to_update(id, saved, live, options)) {
                Some(None) => return Ok(args.verbose.then(|| format!("{id} unchanged{mode}"))),
                _ if args.dry_run => Ok(()),
                Some(Some(patch)) => self.patch(id, &patch).await.map(drop),
                None => {
                    let collection = collection(id.kind, &id.namespace).query("fieldManager", STATUS_FIELD_MANAGER);
                    store.api.create(&collection, &backup::to_create(id, saved, options)).await.map(drop)
                }
            };
            match written {
                Ok(()) => {
                    return Ok(Some(format!("{placed} {}{mode}", if live.is_some() { "updated" } else { "created" })));
                }
                Err(error) if !error.is_conflict() => return Err(error.into()),
                Err(_) => {}
            }
            // One that has appeared meanwhile is the work of a controller, such as a child of what was just restored.
            let now = store.get(id).await?;
            let is_edited =
                live.as_ref().zip(now.as_ref()).is_some_and(|(before, now)| !backup::is_as_it_was(before, now));
            ensure!(
                !is_edited || args.override_on_conflict,
                "it has just been changed; --override-on-conflict overwrites that"
            );
            live = now;
        }
        bail!("it keeps changing; import again")
    }

    async fn patch(&self, id: &Id, patch: &Value) -> Result<Value, ApiError> {
        self.store.api.json_patch(&path(id).query("fieldManager", STATUS_FIELD_MANAGER), patch).await?.json()
    }

    async fn offer_to_prune(&self, id: &Id, live: &Value) -> anyhow::Result<()> {
        let Self { args, mode, .. } = *self;
        if !args.prune {
            say(&format!("{id} needs pruning"));
        } else if !args.dry_run && args.prompts_enabled == Some(true) && !confirms(id) {
            say(&format!("{id} is kept"));
        } else {
            if !args.dry_run {
                self.prune(id, live.clone()).await?;
            }
            say(&format!("{id} pruned{mode}"));
        }
        Ok(())
    }

    async fn prune(&self, id: &Id, mut live: Value) -> anyhow::Result<()> {
        for _ in 0..TRIES {
            match self.delete_alone(id, live.clone()).await {
                Err(error) if error.is_conflict() => {}
                Err(error) if !error.is_not_found() => return Err(error.into()),
                _ => return Ok(()),
            }
            match self.store.get(id).await? {
                Some(now) if now["metadata"]["uid"] == live["metadata"]["uid"] => live = now,
                _ => return Ok(()),
            }
        }
        bail!("it keeps changing; import again")
    }

    /// Nothing goes with it. The deletion holds only for the state without finalizers, which a controller may put back.
    async fn delete_alone(&self, id: &Id, mut live: Value) -> Result<(), ApiError> {
        if id.kind >= Kind::Application && live["metadata"]["finalizers"].is_array() {
            let patch = json!([
                {"op": "add", "path": "/metadata/resourceVersion", "value": live["metadata"]["resourceVersion"]},
                {"op": "add", "path": "/metadata/finalizers", "value": []},
            ]);
            live = self.patch(id, &patch).await?;
        }
        let options = json!({
            "preconditions": {"uid": live["metadata"]["uid"], "resourceVersion": live["metadata"]["resourceVersion"]},
            "propagationPolicy": if id.kind == Kind::ApplicationSet { "Orphan" } else { "Background" },
        });
        self.store.api.delete_with(&path(id), &options).await.map(drop)
    }
}

/// No answer is a no.
fn confirms(id: &Id) -> bool {
    eprint!("Prune {id} in namespace {}? [y/n] ", id.namespace);
    let mut answer = String::new();
    io::stdin().read_line(&mut answer).is_ok() && matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}
