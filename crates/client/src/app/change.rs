//! Creates, changes and deletes Applications.

use anyhow::{Context, Result, ensure};
use headway_model::names::finalizer;
use http::Method;
use serde_json::{Value, json};

use super::spec::SpecFlags;
use super::unset::Unset;
use super::{AppId, ManyApps, Namespace, OneApp, WhichSource, show, wait};
use crate::api::Client;
use crate::fields::{Fields, either};
use crate::output::Format;
use crate::{Exit, input, spelling};

const FIRST_SOURCE: WhichSource = WhichSource { source_position: Some(1) };

#[derive(clap::Args)]
pub struct Changes {
    /// With `=false`, store it even if it cannot be rendered
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    validate: Option<bool>,
    /// The name of the source
    #[arg(long, value_name = "NAME")]
    source_name: Option<String>,
    #[command(flatten)]
    flags: SpecFlags,
}

#[derive(clap::Args)]
pub struct Create {
    /// NAME or NAMESPACE/NAME
    #[arg(required_unless_present_any = ["file", "name"])]
    appname: Option<String>,
    /// Use this name in place of the file's
    #[arg(long)]
    name: Option<String>,
    /// A file or URL of Applications; `-` is standard input
    #[arg(long, short)]
    file: Option<String>,
    /// Change the Application if it exists and differs
    #[arg(long)]
    upsert: bool,
    /// A label; may be repeated
    #[arg(long, short, value_name = "KEY=VALUE", value_parser = input::pair)]
    label: Vec<(String, String)>,
    /// An annotation; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = input::pair)]
    annotations: Vec<(String, String)>,
    /// Delete the resources when the Application is deleted
    #[arg(long)]
    set_finalizer: bool,
    #[command(flatten)]
    namespace: Namespace,
    #[command(flatten)]
    changes: Changes,
}

/// What became of an object that was sent to be created.
pub fn outcome(before: Option<&Value>, after: &Value) -> &'static str {
    let parts = ["spec", "metadata.labels", "metadata.annotations", "metadata.finalizers"];
    match before {
        None => "created",
        Some(before) if parts.iter().all(|part| before.at(part) == after.at(part)) => "unchanged",
        Some(_) => "updated",
    }
}

pub async fn create(args: Create, client: &Client) -> Result<()> {
    let mut apps = match &args.file {
        Some(file) => input::objects(file, "Application").await?,
        None => {
            ensure!(args.changes.flags.has("repo"), "say where the manifests are with --repo, or pass --file");
            vec![json!({})]
        }
    };
    let both = args.appname.as_ref().zip(args.name.as_ref());
    ensure!(both.is_none_or(|(one, other)| one == other), "--name is not the name after `create`; give only one");
    let named = args.appname.as_ref().or(args.name.as_ref()).map(|name| AppId::parse(name, &args.namespace));
    ensure!(named.is_none() || apps.len() == 1, "the file has {} Applications, which cannot share a name", apps.len());
    for app in &mut apps {
        if let Some(AppId { name, .. }) = &named {
            let written = either(app.text("metadata.name"), name);
            ensure!(args.name.is_some() || written == name, "the file's Application is {written}, and not {name}");
            app.set("metadata.name", name.as_str());
        }
        ensure!(app.has("metadata.name"), "the file's Application has no `metadata.name`; name it after `create`");
        let namespace = named.as_ref().map_or(args.namespace.name(), |id| &id.namespace);
        app.set_some("metadata.namespace", Some(namespace).filter(|namespace| !namespace.is_empty()));
        for (path, pairs) in [("metadata.labels", &args.label), ("metadata.annotations", &args.annotations)] {
            let known = app.at(path).as_object().cloned().unwrap_or_default();
            let all: Value = known.into_iter().chain(pairs.iter().map(|(key, it)| (key.clone(), json!(it)))).collect();
            app.set_some(path, (!pairs.is_empty()).then_some(all));
        }
        if args.set_finalizer {
            app.include("metadata.finalizers", finalizer::RESOURCES);
        }
        args.changes.flags.apply(app.at_mut("spec"), &FIRST_SOURCE, None).await?;
        if let Some(name) = &args.changes.source_name {
            FIRST_SOURCE.of(app.at_mut("spec"), None)?.set("name", name.as_str());
        }
    }
    for app in apps {
        let id = AppId::of(&app);
        if let Err(error) = spelling::check("Application", &app["spec"]) {
            note!("warning: {}: {error}", id.name);
        }
        let before = client.find(id.route()).await?;
        let route = route!("applications").with("upsert", args.upsert).with_all("validate", args.changes.validate);
        let after = client.post(route, &app).await.with_context(|| format!("cannot create {}", id.name))?;
        say!("application '{}' {}", id.name, outcome(before.as_ref(), &after));
    }
    Ok(())
}

async fn read_spec(id: &AppId, client: &Client) -> Result<Value> {
    Ok(id.get(client).await?.at_mut("spec").take())
}

async fn write_spec(id: &AppId, spec: &Value, validate: Option<bool>, client: &Client) -> Result<()> {
    client.put(id.route().join("spec").with_all("validate", validate), spec).await.map(drop)
}

#[derive(clap::Args)]
pub struct Set {
    #[command(flatten)]
    app: OneApp,
    #[command(flatten)]
    source: WhichSource,
    #[command(flatten)]
    changes: Changes,
}

pub async fn set(Set { app, source, changes }: Set, client: &Client) -> Result<()> {
    let says_any = !changes.flags.is_empty() || changes.source_name.is_some();
    ensure!(says_any, Exit(1, "say what to change; --help lists the flags".to_owned()));
    let (mut spec, name) = (read_spec(&app.id(), client).await?, changes.source_name.as_deref());
    changes.flags.apply(&mut spec, &source, name).await?;
    if let Some(name) = name {
        source.of(&mut spec, Some(name))?.set("name", name);
    }
    write_spec(&app.id(), &spec, changes.validate, client).await
}

pub async fn unset(args: Unset, client: &Client) -> Result<()> {
    let mut spec = read_spec(&args.app.id(), client).await?;
    args.apply(args.source.of(&mut spec, args.source_name.as_deref())?)?;
    write_spec(&args.app.id(), &spec, None, client).await
}

#[derive(clap::Args)]
pub struct AddSource {
    #[command(flatten)]
    app: OneApp,
    #[command(flatten)]
    changes: Changes,
}

pub async fn add_source(AddSource { app, changes }: AddSource, client: &Client) -> Result<()> {
    ensure!(changes.flags.has("repo"), "say where the source is with --repo");
    let (mut spec, mut added) = (read_spec(&app.id(), client).await?, json!({}));
    added.set_some("name", changes.source_name);
    let sources = [show::sources(&spec), &[added]].concat();
    let last = WhichSource { source_position: Some(sources.len()) };
    spec.set("sources", sources);
    spec.unset("source");
    changes.flags.apply(&mut spec, &last, None).await?;
    write_spec(&app.id(), &spec, changes.validate, client).await?;
    say!("Application '{}' updated successfully", app.id().name);
    Ok(())
}

#[derive(clap::Args)]
pub struct RemoveSource {
    #[command(flatten)]
    app: OneApp,
    #[command(flatten)]
    source: WhichSource,
    /// Which source, by name
    #[arg(long, conflicts_with = "source_position")]
    source_name: Option<String>,
}

pub async fn remove_source(args: RemoveSource, client: &Client) -> Result<()> {
    let id = args.app.id();
    let mut spec = read_spec(&id, client).await?;
    ensure!(spec.list("sources").len() > 1, "{} has only one source, which cannot be removed", id.name);
    args.source.of(&mut spec, args.source_name.as_deref())?.take();
    spec.exclude("sources", Value::is_null);
    client.confirm("Remove the source")?;
    write_spec(&id, &spec, None, client).await?;
    say!("Application '{}' updated successfully", id.name);
    Ok(())
}

pub async fn edit(id: &AppId, client: &Client) -> Result<()> {
    let spec = read_spec(id, client).await?;
    let store = async |edited: Value| {
        ensure!(read_spec(id, client).await? == spec, "someone else has changed {} meanwhile; start anew", id.name);
        spelling::check("Application", &edited)?;
        write_spec(id, &edited, None, client).await
    };
    input::edit(&spec, store).await
}

#[derive(clap::Args)]
#[group(id = "patch_flags")]
pub struct Patch {
    #[command(flatten)]
    app: OneApp,
    /// The patch, as JSON
    #[arg(long)]
    patch: String,
    /// The kind of patch
    #[arg(long = "type", default_value = "json", value_parser = ["json", "merge"])]
    kind: String,
}

async fn send_patch(id: &AppId, kind: &str, patch: &str, client: &Client) -> Result<Value> {
    let request = json!({"appNamespace": id.namespace, "patch": patch, "patchType": kind});
    client.call(Method::PATCH, id.bare_route(), Some(&request)).await
}

pub async fn patch(args: Patch, client: &Client) -> Result<()> {
    Format::Yaml.print(&send_patch(&args.app.id(), &args.kind, &args.patch, client).await?, || ());
    Ok(())
}

pub async fn confirm_deletion(id: &AppId, client: &Client) -> Result<()> {
    let now = jiff::Timestamp::now().strftime("%FT%TZ").to_string();
    let patch = json!({"metadata": {"annotations": {"argocd.argoproj.io/deletion-approved": now}}});
    send_patch(id, "merge", &patch.to_string(), client).await?;
    say!("Application '{}' updated successfully", id.name);
    Ok(())
}

#[derive(clap::Args)]
pub struct Delete {
    #[command(flatten)]
    apps: ManyApps,
    /// With `=false`, leave the resources in the cluster
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    cascade: Option<bool>,
    /// Whether to wait for what the resources own [default: foreground]
    #[arg(long, short, value_parser = ["foreground", "background"])]
    propagation_policy: Option<String>,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    /// Wait until it has gone
    #[arg(long)]
    wait: bool,
}

pub async fn delete(args: Delete, client: &Client) -> Result<()> {
    let ids = args.apps.ids(client, &[]).await?;
    if ids.is_empty() {
        note!("warning: no Application matches the selector");
        return Ok(());
    }
    if !args.yes && args.cascade != Some(false) && input::is_attended() {
        let names: Vec<_> = ids.iter().map(|id| id.name.as_str()).collect();
        input::insist(&format!("Delete {}, and all resources", names.join(", ")))?;
    }
    for id in ids {
        let route =
            id.route().with_all("cascade", args.cascade).with_all("propagationPolicy", &args.propagation_policy);
        client.delete(route).await.with_context(|| format!("cannot delete {}", id.name))?;
        if args.wait {
            wait::until_deleted(&id, client).await?;
        }
        say!("application '{}' deleted", id.name);
    }
    Ok(())
}
