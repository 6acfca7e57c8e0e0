//! The verbs of `headway appset` that need the API.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use crate::api::{Client, Route};
use crate::app::change::outcome;
use crate::app::show;
use crate::fields::{Fields, either, qualified_name};
use crate::output::{self, Format, Listed, Shown, Spinner, field, table};
use crate::{Connection, Host, input};

const PAUSE: Duration = Duration::from_millis(300);

#[derive(clap::Subcommand)]
pub enum Command {
    /// Create the ApplicationSets of files or URLs
    Create {
        /// `-` is standard input
        #[arg(required = true, value_name = "FILE")]
        files: Vec<String>,
        /// Change an ApplicationSet that exists and differs
        #[arg(long)]
        upsert: bool,
        /// Store nothing
        #[arg(long)]
        dry_run: bool,
        /// Wait until its Applications are up to date
        #[arg(long, conflicts_with = "dry_run")]
        wait: bool,
        #[command(flatten)]
        namespace: Namespace,
        #[command(flatten)]
        shown: Shown,
    },
    /// List ApplicationSets
    List {
        /// Only those with these labels, as in `tier=web,env!=prod`
        #[arg(long, short = 'l')]
        selector: Option<String>,
        /// Only those of this project; may be repeated
        #[arg(long, short)]
        project: Vec<String>,
        #[command(flatten)]
        namespace: Namespace,
        #[command(flatten)]
        listed: Listed,
    },
    /// Show an ApplicationSet
    Get {
        /// NAME or NAMESPACE/NAME
        name: String,
        /// Also show the Helm parameters
        #[arg(long)]
        show_params: bool,
        #[command(flatten)]
        namespace: Namespace,
        #[command(flatten)]
        shown: Shown,
    },
    /// Delete ApplicationSets, and their Applications
    Delete {
        /// NAME or NAMESPACE/NAME
        #[arg(required = true, value_name = "NAME")]
        names: Vec<String>,
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
        /// Wait until it has gone
        #[arg(long)]
        wait: bool,
        #[command(flatten)]
        namespace: Namespace,
    },
}

#[derive(clap::Args)]
pub struct Namespace {
    /// The namespace of the ApplicationSet, if that is not Headway's own
    #[arg(long, short = 'N', default_value = "", hide_default_value = true, value_name = "NAMESPACE")]
    appset_namespace: String,
}

impl Namespace {
    fn route(&self, name: &str) -> Route {
        let (namespace, name) = name.split_once('/').unwrap_or((&self.appset_namespace, name));
        route!("applicationsets", name).with("appsetNamespace", namespace)
    }
}

pub async fn run(command: Command, connection: &Connection, host: &dyn Host) -> ExitCode {
    crate::conclude(async { dispatch(command, &connection.open(host).await?).await }.await)
}

/// The Applications that the server makes of the ApplicationSets in a file.
pub async fn generate(
    file: &str,
    namespace: Option<&str>,
    connection: &Connection,
    host: &dyn Host,
) -> Result<Vec<Value>> {
    let (client, mut applications) = (connection.open(host).await?, Vec::new());
    for mut set in input::objects(file, "ApplicationSet").await? {
        if set.text("metadata.namespace").is_empty() {
            set.set_some("metadata.namespace", namespace);
        }
        let reply = client.post(route!("applicationsets", "generate"), &json!({"applicationSet": set})).await?;
        applications.extend_from_slice(reply.list("applications"));
    }
    Ok(applications)
}

async fn dispatch(command: Command, client: &Client) -> Result<()> {
    match command {
        Command::Create { files, upsert, dry_run, wait, namespace, shown } => {
            let mut sets = Vec::new();
            for file in files {
                sets.extend(input::objects(&file, "ApplicationSet").await?);
            }
            for mut set in sets {
                let home = either(set.text("metadata.namespace"), &namespace.appset_namespace).to_owned();
                set.set("metadata.namespace", home);
                ensure!(set.has("metadata.name"), "an ApplicationSet has no `metadata.name`; give it one");
                let (name, route) = (set.text("metadata.name"), namespace.route(&qualified_name(&set)));
                let before = client.find(route.clone()).await?;
                let creation = route!("applicationsets").with("upsert", upsert).with("dryRun", dry_run);
                let mut after = client.post(creation, &set).await.with_context(|| format!("cannot create {name}"))?;
                let outcome = outcome(before.as_ref(), &after);
                let line = format!("ApplicationSet '{name}' {outcome}{}", if dry_run { " (dry-run)" } else { "" });
                if shown.output == Format::Wide {
                    say!("{line}")
                } else {
                    note!("{line}")
                }
                if wait {
                    after = until_up_to_date(route, client).await?;
                }
                shown.output.print(&after, || describe(&after));
            }
        }
        Command::List { selector, project, namespace, listed } => {
            let route = route!("applicationsets").with_all("selector", selector).with_all("projects", project);
            let sets = client.items(route.with("appsetNamespace", namespace.appset_namespace)).await?;
            listed.output.print(&sets, "NAME,PROJECT,SYNCPOLICY,HEALTH,CONDITIONS,REPO,PATH,TARGET", 0, list_row);
        }
        Command::Get { name, show_params, namespace, shown } => {
            let set = client.get(namespace.route(&name)).await?;
            shown.output.print(&set, || {
                describe(&set);
                if show_params {
                    show::parameters(show::first_source(set.at("spec.template.spec")));
                }
            });
        }
        Command::Delete { names, yes, wait, namespace } => {
            if !yes && input::is_attended() {
                input::insist(&format!("Delete {}, and all Applications", names.join(", ")))?;
            }
            for name in names {
                client.delete(namespace.route(&name)).await?;
                while wait && client.find(namespace.route(&name)).await?.is_some() {
                    tokio::time::sleep(PAUSE).await;
                }
                say!("applicationset '{name}' deleted");
            }
        }
    }
    Ok(())
}

fn holding(set: &Value) -> impl Iterator<Item = &Value> {
    set.list("status.conditions").iter().filter(|condition| condition.text("status") == "True")
}

async fn until_up_to_date(route: Route, client: &Client) -> Result<Value> {
    let spinner = Spinner::new();
    spinner.show("waiting for its Applications");
    loop {
        tokio::time::sleep(PAUSE).await;
        let set = client.get(route.clone()).await?;
        if let Some(error) = holding(&set).find(|it| it.text("type") == "ErrorOccurred") {
            bail!("{}", error.text("message"));
        }
        if holding(&set).any(|it| it.text("type") == "ResourcesUpToDate") {
            return Ok(set);
        }
    }
}

fn list_row(set: &Value) -> Vec<String> {
    let (spec, conditions) = (set.at("spec.template.spec"), holding(set).map(|it| it.text("type")).collect::<Vec<_>>());
    let source = show::first_source(spec);
    row![
        qualified_name(set),
        spec.text("project"),
        either(set.text("spec.syncPolicy.applicationsSync"), "nil"),
        set.text("status.health.status"),
        format!("[{}]", conditions.join(",")),
        source.text("repoURL"),
        source.text("path"),
        source.text("targetRevision"),
    ]
}

fn describe(set: &Value) {
    let spec = set.at("spec.template.spec");
    show::heading(set, spec);
    field("Health Status:", set.text("status.health.status"));
    show::source_details(spec);
    field("SyncPolicy:", show::policy(spec, ["<none>", "Automated", "Automated (Prune)"]));
    if let conditions @ [_, ..] = set.list("status.conditions") {
        let row = |it: &Value| {
            row![it.text("type"), it.text("status"), it.text("message"), output::time(it.text("lastTransitionTime"))]
        };
        say!();
        table("CONDITION,STATUS,MESSAGE,LAST TRANSITION", conditions.iter().map(row));
    }
}
