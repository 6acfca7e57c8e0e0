//! `headway demo`, as a person or a script runs it. Each starts a control plane of its own.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use headway_sandbox::git::Repository;
use headway_sandbox::tools::{self, Toolbox};
use headway_sandbox::{Process, Scratch, Signal};

use crate::waiting::{eventually, seconds};

scenarios![
    standalone:
    it_ends_healthy_and_leaves_nothing,
    a_missed_deadline_is_a_failure_with_reasons,
    an_interrupted_start_leaves_nothing,
    the_printed_commands_land_a_commit_and_ctrl_c_leaves_nothing,
];

const LIMIT: Duration = seconds(240);
const TEMPORARY: &str = "it's temporary";

async fn it_ends_healthy_and_leaves_nothing() {
    let demo = Demo::start(&["--exit-when-healthy"]).await;
    assert!(demo.end().await.success(), "{}", demo.output());
    demo.assert_said("No container runs");
    let output = demo.output();
    let (_, rollout) = output.split_once("rolls through dev, staging and prod").unwrap();
    let mut syncs: Vec<_> = rollout.lines().filter(|it| it.ends_with("syncing")).map(|it| it[..12].trim()).collect();
    syncs.dedup();
    assert_eq!(syncs, ["web-dev", "web-staging", "web-prod"], "{output}");
    demo.assert_said("All 8 Applications are Synced and Healthy");
}

async fn a_missed_deadline_is_a_failure_with_reasons() {
    let demo = Demo::start(&["--exit-when-healthy", "--timeout=0"]).await;
    assert_eq!(demo.end().await.code(), Some(1), "{}", demo.output());
    demo.assert_said("guestbook   does not exist");
}

async fn an_interrupted_start_leaves_nothing() {
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        let demo = Demo::start(&["--exit-when-healthy"]).await;
        let started = || async { demo.processes().iter().any(|command| command.contains("kube-apiserver")) };
        demo.process.reach("start the API server", LIMIT, started).await.unwrap_or_else(|error| panic!("{error}"));
        demo.process.signal(signal);
        assert_eq!(demo.end().await.code(), Some(128 + signal.as_raw()), "{}", demo.output());
    }
}

async fn the_printed_commands_land_a_commit_and_ctrl_c_leaves_nothing() {
    let demo = Demo::start(&[]).await;
    demo.wait_until_said("Changes appear below").await;
    demo.assert_said("All 8 Applications are Synced and Healthy");

    let output = demo.output();
    let invitation = output.lines().rev().find_map(|line| line.strip_prefix("The web UI is at http://")).unwrap();
    let (address, password) = invitation.split_once(". Log in as admin, with the password ").unwrap();
    let login = serde_json::json!({"username": "admin", "password": password}).to_string();
    let (address, json) = (address.parse().unwrap(), ["Content-Type: application/json"]);
    assert_eq!(headway_sandbox::request(address, "POST /api/v1/session", &json, &login).await, Some(200));
    assert_eq!(headway_sandbox::probe(address, "/").await, Some(200));

    // They include those that wait until each commit is live.
    let commands: Vec<_> = output.lines().filter(|line| line.starts_with("    ")).collect();
    let mut shell = Command::new("sh");
    shell.args(["-exc", &commands.join("\n")]).current_dir(demo.folder.path());
    shell.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", demo.folder.path());
    let shell = Process::spawn("the commands", shell, &demo.folder.path().join("commands.log")).unwrap();
    assert!(shell.exit_within(LIMIT).await.unwrap().success(), "{}\n{}", shell.log_tail(), demo.output());

    let sandbox = fs::read_dir(demo.temporary()).unwrap().next().unwrap().unwrap().path();
    let head = Repository::at(&sandbox.join("repo")).git(&["rev-parse", "HEAD"]).await.unwrap();
    demo.wait_until_said(&format!("guestbook   Synced     Healthy      {}", &head[..7])).await;

    demo.process.signal(Signal::INT);
    assert!(demo.end().await.success(), "{}", demo.output());
}

struct Demo {
    process: Process,
    folder: Scratch,
}

impl Demo {
    /// Outside the checkout, with a temporary folder of its own whose name needs quoting.
    async fn start(arguments: &[&str]) -> Self {
        // First, so that the deadlines here need not allow for a download.
        let needed =
            [tools::ETCD, tools::API_SERVER, tools::CONTROLLER_MANAGER, tools::KUBECTL, tools::HELM, tools::KUSTOMIZE];
        Toolbox::from_env().provide(needed).await.unwrap_or_else(|error| panic!("{error}"));

        let folder = Scratch::new("headway-demo-").unwrap();
        let temporary = folder.path().join(TEMPORARY);
        fs::create_dir(&temporary).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_headway"));
        command.arg("demo").args(arguments).current_dir(folder.path()).env("TMPDIR", temporary);
        Self { process: Process::spawn("headway demo", command, &folder.path().join("output")).unwrap(), folder }
    }

    fn temporary(&self) -> PathBuf {
        self.folder.path().join(TEMPORARY)
    }

    fn output(&self) -> String {
        fs::read_to_string(self.folder.path().join("output")).unwrap()
    }

    #[track_caller]
    fn assert_said(&self, text: &str) {
        assert!(self.output().contains(text), "{text:?} is not in:\n{}", self.output());
    }

    async fn wait_until_said(&self, text: &str) {
        let said = self.process.reach("say it", LIMIT, || async { self.output().contains(text) }).await;
        said.unwrap_or_else(|error| panic!("waiting for {text:?}: {error}"));
    }

    /// Waits for the end, and checks that no process and no file is left.
    async fn end(&self) -> ExitStatus {
        let status = self.process.exit_within(LIMIT).await.unwrap_or_else(|error| panic!("{error}"));
        eventually("no process is left", async || self.processes().is_empty()).await;
        let left: Vec<_> = fs::read_dir(self.temporary()).unwrap().map(|entry| entry.unwrap().path()).collect();
        assert!(left.is_empty(), "left behind: {left:?}");
        status
    }

    /// The command lines of the processes that work inside our folder, as all that the demo starts do.
    fn processes(&self) -> Vec<String> {
        let ours = self.folder.path().canonicalize().unwrap();
        let processes = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
        processes
            .filter(|process| fs::read_link(process.join("cwd")).is_ok_and(|folder| folder.starts_with(&ours)))
            .filter_map(|process| fs::read_to_string(process.join("cmdline")).ok())
            .collect()
    }
}
