//! `headway proj windows`.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::change;
use crate::api::Client;
use crate::fields::{Fields, either};
use crate::output::{Shown, table};

const PATH: &str = "spec.syncWindows";
const HEADER: &str =
    "ID,STATUS,KIND,SCHEDULE,DURATION,APPLICATIONS,NAMESPACES,CLUSTERS,MANUALSYNC,SYNCOVERRUN,TIMEZONE,USEANDOPERATOR";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add a window
    Add {
        project: String,
        /// Whether syncs happen in it, or do not
        #[arg(long, short, value_parser = ["allow", "deny"], requires_all = ["schedule", "duration"])]
        kind: String,
        #[command(flatten)]
        settings: Settings,
        /// Let people sync in spite of it
        #[arg(long)]
        manual_sync: bool,
        /// Let a sync that has begun go on
        #[arg(long)]
        sync_overrun: bool,
        /// Apply only where the Applications, namespaces and clusters all match
        #[arg(long)]
        use_and_operator: bool,
    },
    /// List the windows
    List {
        project: String,
        #[command(flatten)]
        shown: Shown,
    },
    /// Change a window
    Update {
        #[command(flatten)]
        window: Window,
        #[command(flatten)]
        settings: Settings,
    },
    /// Delete a window
    Delete(Window),
    /// Let people sync in spite of a window
    EnableManualSync(Window),
    /// Stop that
    DisableManualSync(Window),
    /// Let a sync that has begun go on in spite of a window
    EnableSyncOverrun(Window),
    /// Stop that
    DisableSyncOverrun(Window),
}

#[derive(clap::Args)]
pub struct Window {
    project: String,
    /// As `headway proj windows list` shows it
    id: usize,
}

#[derive(clap::Args)]
pub struct Settings {
    /// When it begins, as in "0 22 * * *"
    #[arg(long)]
    schedule: Option<String>,
    /// How long it lasts, as in 1h
    #[arg(long)]
    duration: Option<String>,
    /// The time zone of the schedule [default: UTC]
    #[arg(long, value_name = "ZONE")]
    time_zone: Option<String>,
    /// The Applications that it applies to
    #[arg(long, value_delimiter = ',', value_name = "GLOBS")]
    applications: Option<Vec<String>>,
    /// The namespaces that it applies to
    #[arg(long, value_delimiter = ',', value_name = "GLOBS")]
    namespaces: Option<Vec<String>>,
    /// The clusters that it applies to
    #[arg(long, value_delimiter = ',', value_name = "GLOBS")]
    clusters: Option<Vec<String>>,
    /// What it is for
    #[arg(long)]
    description: Option<String>,
}

impl Settings {
    fn apply(&self, window: &mut Value) {
        window.set_some("schedule", self.schedule.clone());
        window.set_some("duration", self.duration.clone());
        window.set_some("timeZone", self.time_zone.clone());
        window.set_some("applications", self.applications.clone());
        window.set_some("namespaces", self.namespaces.clone());
        window.set_some("clusters", self.clusters.clone());
        window.set_some("description", self.description.clone());
    }
}

impl Window {
    /// Making it null deletes it.
    async fn change(&self, client: &Client, edit: impl Fn(&mut Value)) -> Result<()> {
        let missing =
            || format!("there is no window {}; `headway proj windows list {}` lists them", self.id, self.project);
        let edit = |project: &mut Value| {
            edit(project.at_mut(PATH).get_mut(self.id).with_context(missing)?);
            project.exclude(PATH, Value::is_null);
            Ok(())
        };
        change(&self.project, client, edit).await
    }
}

pub async fn run(command: Command, client: &Client) -> Result<()> {
    match command {
        Command::Add { project, kind, settings, manual_sync, sync_overrun, use_and_operator } => {
            let mut window = json!({"kind": kind});
            settings.apply(&mut window);
            for (key, is_set) in
                [("manualSync", manual_sync), ("syncOverrun", sync_overrun), ("andOperator", use_and_operator)]
            {
                window.set_some(key, is_set.then_some(true));
            }
            change(&project, client, |project| Ok(project.include(PATH, window.clone()))).await.map(drop)
        }
        Command::List { project, shown } => {
            let active = client.get(route!("projects", project, "syncwindows")).await?;
            let project = client.get(route!("projects", project)).await?;
            let rows =
                project.list(PATH).iter().enumerate().map(|(id, window)| row(id, window, active.list("windows")));
            shown.output.print(&project.list(PATH).into(), || table(HEADER, rows));
            Ok(())
        }
        Command::Update { window, settings } => window.change(client, |it| settings.apply(it)).await,
        Command::Delete(window) => {
            client.confirm("Delete the window")?;
            window.change(client, |it| *it = Value::Null).await
        }
        Command::EnableManualSync(window) => window.change(client, |it| it.set("manualSync", true)).await,
        Command::DisableManualSync(window) => window.change(client, |it| it.unset("manualSync")).await,
        Command::EnableSyncOverrun(window) => window.change(client, |it| it.set("syncOverrun", true)).await,
        Command::DisableSyncOverrun(window) => window.change(client, |it| it.unset("syncOverrun")).await,
    }
}

fn row(id: usize, window: &Value, active: &[Value]) -> Vec<String> {
    let is_twin =
        |other: &Value| ["schedule", "duration", "timeZone"].iter().all(|key| other.text(key) == window.text(key));
    let list = |key| either(&window.texts(key).join(","), "-").to_owned();
    let switch = |key| if window.flag(key) { "Enabled" } else { "Disabled" };
    row![
        id,
        if active.iter().any(is_twin) { "Active" } else { "Inactive" },
        window.text("kind"),
        window.text("schedule"),
        window.text("duration"),
        list("applications"),
        list("namespaces"),
        list("clusters"),
        switch("manualSync"),
        switch("syncOverrun"),
        either(window.text("timeZone"), "UTC"),
        switch("andOperator"),
    ]
}
