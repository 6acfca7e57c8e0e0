//! A shell script stands in for the installer, so that these need no network.

use std::fs;
use std::process::Command;
use std::time::Duration;

use super::*;
use crate::Scratch;
use crate::wait::wait_for;

/// Follows `create --yes --override-channels --channel conda-forge --prefix PREFIX SPEC...`.
const INSTALLS_ETCD: &str = r#"mkdir -p "$7/bin"; echo "$8" > "$7/bin/etcd"; chmod +x "$7/bin/etcd""#;

struct Machine {
    folder: Scratch,
    toolbox: Toolbox,
}

impl Machine {
    fn new() -> Self {
        let folder = Scratch::new("headway-tools-").unwrap();
        let toolbox = Toolbox { search_path: folder.path().into(), cache: Some(folder.path().join("cache")) };
        Self { folder, toolbox }
    }

    fn add_program(&self, name: &str, script: &str) {
        // Written by another process: a file that is open here while another test forks could not be run.
        let text = format!("#!/bin/sh\ncd '{}'\n{script}\n", self.folder.path().display());
        let mut write = Command::new("sh");
        write.args(["-c", r#"printf %s "$1" > "$0" && chmod +x "$0""#]).arg(self.folder.path().join(name)).arg(text);
        assert!(write.status().unwrap().success());
    }

    async fn etcd(&self) -> Result<PathBuf> {
        self.toolbox.provide([ETCD]).await.map(|[etcd]| etcd)
    }

    fn cache_entries(&self) -> Vec<String> {
        let entries = fs::read_dir(self.folder.path().join("cache/tools")).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

#[tokio::test]
async fn a_program_on_path_is_used_and_nothing_is_installed() {
    let machine = Machine::new();
    machine.add_program("etcd", "");
    assert_eq!(machine.etcd().await.unwrap(), machine.folder.path().join("etcd"));
    assert!(!machine.folder.path().join("cache").exists());
}

#[tokio::test]
async fn two_at_once_install_the_pinned_version_once() {
    let machine = Machine::new();
    machine.add_program("micromamba", &format!("echo run >> runs; {INSTALLS_ETCD}"));
    let (first, second) = tokio::try_join!(machine.etcd(), machine.etcd()).unwrap();
    assert_eq!(first, second);
    assert_eq!(fs::read_to_string(first).unwrap(), "etcd==3.4.16\n");
    assert_eq!(fs::read_to_string(machine.folder.path().join("runs")).unwrap(), "run\n");
}

#[tokio::test]
async fn an_interrupted_installation_leaves_nothing_that_counts_as_installed() {
    let machine = Machine::new();
    machine.add_program("micromamba", &format!("{INSTALLS_ETCD}; touch halfway; sleep 60"));
    let halfway = || async { Ok(machine.folder.path().join("halfway").exists().then_some(())) };
    tokio::select! {
        outcome = machine.etcd() => panic!("ended early: {outcome:?}"),
        reached = wait_for("the installer", Duration::from_secs(30), halfway) => reached.unwrap(),
    }
    assert_eq!(machine.cache_entries(), ["lock"]);

    fs::create_dir(machine.folder.path().join("cache/tools/staging-of-a-killed-process")).unwrap();
    machine.add_program("micromamba", INSTALLS_ETCD);
    machine.etcd().await.unwrap();
    assert_eq!(machine.cache_entries(), ["etcd-3.4.16", "lock"]);
}

#[tokio::test]
async fn failures_are_explained_and_the_next_installer_is_tried() {
    let machine = Machine::new();
    let error = machine.etcd().await.unwrap_err().to_string();
    assert!(error.contains("cannot install etcd: none of micromamba"), "{error}");

    machine.add_program("micromamba", "echo 'no route to the channel' >&2; exit 3");
    let error = machine.etcd().await.unwrap_err().to_string();
    assert!(error.contains("micromamba stopped (exit status: 3)") && error.contains("no route to the"), "{error}");

    machine.add_program("conda", INSTALLS_ETCD);
    assert!(is_program(&machine.etcd().await.unwrap()));
}
