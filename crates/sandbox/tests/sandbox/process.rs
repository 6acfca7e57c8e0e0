use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use headway_sandbox::{Process, Scratch, Signal};

use crate::eventually;

const MINUTE: Duration = Duration::from_secs(60);
const OWNER_FOLDER: &str = "HEADWAY_TEST_OWNER_FOLDER";

fn shell(folder: &Path, script: &str) -> Process {
    let mut command = Command::new("sh");
    command.current_dir(folder).args(["-c", script]);
    Process::spawn("the script", command, &folder.join("log")).unwrap()
}

async fn written_pid(folder: &Path) -> String {
    let read = || std::fs::read_to_string(folder.join("pid")).unwrap_or_default();
    eventually("the script writes a process id", async || read().ends_with('\n')).await;
    read().trim().to_owned()
}

/// A zombie has an empty command line.
fn is_running(pid: &str) -> bool {
    std::fs::read(format!("/proc/{pid}/cmdline")).is_ok_and(|line| !line.is_empty())
}

#[tokio::test]
async fn a_failure_names_the_program_and_shows_the_end_of_its_log() {
    let folder = Scratch::new("headway-test-").unwrap();
    let process = shell(folder.path(), "echo first; seq 100; echo out of disk >&2; exit 7");
    let error = process.reach("become ready", MINUTE, || async { false }).await.unwrap_err().to_string();
    assert!(error.starts_with("the script stopped (exit status: 7)") && error.ends_with("out of disk"), "{error}");
    assert!(!error.contains("first"), "{error}");
}

#[tokio::test]
async fn a_drop_kills_grandchildren_too() {
    let folder = Scratch::new("headway-test-").unwrap();
    let process = shell(folder.path(), "sleep 120 & echo $! > pid; wait");
    let grandchild = written_pid(folder.path()).await;
    eventually("the grandchild runs", async || is_running(&grandchild)).await;
    drop(process);
    eventually("the grandchild is gone", async || !is_running(&grandchild)).await;
}

#[tokio::test]
async fn a_child_outlives_the_thread_that_asked_for_it() {
    let folder = Scratch::new("headway-test-").unwrap();
    let process = std::thread::scope(|scope| scope.spawn(|| shell(folder.path(), "exec sleep 120")).join().unwrap());
    assert!(process.exit_within(Duration::from_millis(300)).await.is_err());
    process.signal(Signal::TERM);
    assert_eq!(process.exit_within(MINUTE).await.unwrap().signal(), Some(Signal::TERM.as_raw()));
}

/// Runs itself again as the owner.
#[tokio::test]
async fn a_child_dies_when_its_owner_is_killed() {
    if let Some(folder) = std::env::var_os(OWNER_FOLDER) {
        shell(folder.as_ref(), "echo $$ > pid; exec sleep 120").exit_within(2 * MINUTE).await.unwrap();
        return;
    }
    let folder = Scratch::new("headway-test-").unwrap();
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.arg("a_child_dies_when_its_owner_is_killed").env(OWNER_FOLDER, folder.path());
    let owner = Process::spawn("the owner", command, &folder.path().join("owner.log")).unwrap();
    let child = written_pid(folder.path()).await;
    eventually("the child runs", async || is_running(&child)).await;
    owner.signal(Signal::KILL);
    eventually("the child is gone", async || !is_running(&child)).await;
}
