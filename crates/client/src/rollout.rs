//! `headway rollout`: where the rollout of an ApplicationSet stands, and approving what it waits for.

use std::io::{IsTerminal, stdout};
use std::time::Duration;

use anyhow::{Result, anyhow};
use serde_json::{Value, json};

use crate::api::Route;
use crate::fields::Fields;
use crate::outage::Outage;
use crate::output::{self, Format, Shown, Spinner, abbreviated};
use crate::{Connection, Host, Kube};

const HEADER: &str = "STEP,APPLICATION,STATUS,REVISION,MESSAGE";
const PAUSE: Duration = Duration::from_millis(500);

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show which step an ApplicationSet is on, and what holds it
    Status {
        #[command(flatten)]
        set: Set,
        /// Show the steps as they move, until the rollout is over [default: on a terminal]
        #[arg(long, short, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
        watch: Option<bool>,
        /// Watch, and fail if the rollout is not over after this long
        #[arg(long, value_name = "SECONDS")]
        timeout: Option<u32>,
        #[command(flatten)]
        shown: Shown,
    },
    /// Approve the step or the deletions that an ApplicationSet waits with
    Approve {
        #[command(flatten)]
        set: Set,
        /// Approve this request, as the status names it, and fail if another has taken its place
        #[arg(long, value_name = "ID")]
        only: Option<String>,
    },
}

#[derive(clap::Args)]
pub struct Set {
    name: String,
    /// The namespace of the ApplicationSet, if that is not Headway's own
    #[arg(long, short = 'N', alias = "namespace")]
    appset_namespace: Option<String>,
}

pub async fn run(command: Command, connection: Connection, host: &dyn Host) -> Result<()> {
    let (Command::Status { set, .. } | Command::Approve { set, .. }) = &command;
    let (namespace, name) = match set.name.split_once('/') {
        Some((namespace, name)) => (Some(namespace.to_owned()), name),
        None => (set.appset_namespace.clone(), set.name.as_str()),
    };
    let names_a_cluster = connection.kube.kubeconfig.is_some() || connection.kube.kube_context.is_some();
    let is_direct = !connection.is_named() && (names_a_cluster || connection.config()?.current().is_empty());
    let client = if is_direct { None } else { Some(connection.open(host).await?) };
    let kube = Kube { control_namespace: namespace.or(connection.kube.control_namespace), ..connection.kube };
    let namespace = kube.control_namespace.as_deref().unwrap_or_default();
    match &command {
        Command::Status { watch, timeout, shown, .. } => {
            let route = Route::own("applicationsets", name, "rollout").with("appsetNamespace", namespace);
            let read = async || match &client {
                Some(client) => client.get(route.clone()).await,
                None => host.rollout(&kube, name).await,
            };
            let mut rollout = read().await?;
            let is_wide = shown.output == Format::Wide;
            if is_wide {
                describe(&rollout);
            }
            if watch.unwrap_or(timeout.is_some() || (is_wide && stdout().is_terminal())) {
                let seconds = timeout.filter(|seconds| *seconds > 0);
                let patience = seconds.map_or(Duration::MAX, |seconds| Duration::from_secs(seconds.into()));
                let end = tokio::time::timeout(patience, follow(read, rollout, is_wide)).await;
                rollout =
                    end.map_err(|_| anyhow!("timed out; `headway why appset/{}` says what holds it", set.name))??;
            }
            shown.output.print(&rollout, || ());
        }
        Command::Approve { only, .. } => {
            let mut request = json!({"appsetNamespace": namespace});
            request.set_some("only", only.as_deref());
            let approval = match &client {
                Some(client) => client.post(Route::own("applicationsets", name, "approve"), &request).await?,
                None => host.approve(&kube, name, only.as_deref()).await?,
            };
            say!("{}\nApproved {}.", approval.text("subject"), approval.text("id"));
        }
    }
    Ok(())
}

fn condition<'a>(rollout: &'a Value, kind: &str) -> &'a Value {
    rollout.list("conditions").iter().find(|condition| condition.text("type") == kind).unwrap_or(&Value::Null)
}

fn headlines(rollout: &Value) -> Vec<String> {
    let name = rollout.text("name");
    let mut lines = vec![match condition(rollout, "RolloutProgressing").text("message") {
        "" if rollout.list("conditions").is_empty() => {
            format!("{name} has no status yet; if that lasts, check that `headway serve` runs and follows it")
        }
        "" => format!("{name} has {} Applications, and no rollout", rollout.number("resourcesCount")),
        message => message.to_owned(),
    }];
    for (kind, label) in [("ErrorOccurred", "Error"), ("SettingWarning", "Warning")] {
        let holding = Some(condition(rollout, kind)).filter(|condition| condition.text("status") == "True");
        lines.extend(holding.map(|condition| format!("{label}: {}", condition.text("message"))));
    }
    lines
}

fn rows(rollout: &Value) -> Vec<Vec<String>> {
    let row = |entry: &Value| {
        let revisions: Vec<_> = entry.texts("targetRevisions").into_iter().map(abbreviated).collect();
        row![
            entry.text("step"),
            entry.text("application"),
            entry.text("status"),
            revisions.join(","),
            entry.text("message")
        ]
    };
    rollout.list("entries").iter().map(row).collect()
}

fn describe(rollout: &Value) {
    headlines(rollout).iter().for_each(|line| say!("{line}"));
    if !rollout.list("entries").is_empty() {
        say!();
        output::table(HEADER, rows(rollout));
    }
}

async fn follow(read: impl AsyncFn() -> Result<Value>, mut last: Value, prints: bool) -> Result<Value> {
    let (spinner, mut outage) = (Spinner::new(), Outage::default());
    // A set that has just been created has yet to say whether it has a rollout.
    let goes_on =
        |it: &Value| it.list("conditions").is_empty() || condition(it, "RolloutProgressing")["status"] == "True";
    while goes_on(&last) && !output::is_closed() {
        tokio::time::sleep(PAUSE).await;
        let now = match read().await {
            Ok(now) => now,
            Err(error) => {
                outage.bear(error, &spinner).await?;
                continue;
            }
        };
        outage = Outage::default();
        let entries = now.list("entries");
        let done = entries.iter().filter(|entry| entry.text("status") == "Healthy").count();
        spinner.show(&format!("{done} of {} Applications are done; Ctrl-C stops watching", entries.len()));
        if prints {
            let (known_rows, known_lines) = (rows(&last), headlines(&last));
            spinner.above(|| {
                output::write(&output::align(rows(&now).into_iter().filter(|row| !known_rows.contains(row))));
                headlines(&now).iter().filter(|line| !known_lines.contains(line)).for_each(|line| say!("{line}"));
            });
        }
        last = now;
    }
    Ok(last)
}
