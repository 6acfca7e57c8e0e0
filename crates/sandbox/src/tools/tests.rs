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

#[tokio::test]
async fn a_package_that_cannot_be_moved_stays_where_it_was_installed() {
    let machine = Machine::new();
    machine.add_program("micromamba", r#"mkdir -p "$7/bin"; echo "$7" > "$7/bin/sshd"; chmod +x "$7/bin/sshd""#);
    let [sshd] = machine.toolbox.provide([SSHD]).await.unwrap();
    let prefix = sshd.with_file_name("prefix");
    assert!(is_program(&sshd));
    assert_eq!(Path::new(fs::read_to_string(prefix.join("bin/sshd")).unwrap().trim()), prefix);
}

#[tokio::test]
async fn a_node_that_is_too_old_is_passed_over() {
    let machine = Machine::new();
    machine.add_program("micromamba", r#"mkdir -p "$7/bin"; echo > "$7/bin/node"; chmod +x "$7/bin/node""#);
    machine.add_program("npm", "");
    for (version, folder) in [("v20.19.0", machine.folder.path()), ("v22.11.0", Path::new("prefix/bin"))] {
        machine.add_program("node", &format!("echo {version}"));
        assert!(machine.toolbox.node().await.unwrap().ends_with(folder.join("node")), "{version}");
    }
}

#[tokio::test]
async fn a_debian_package_is_unpacked_and_its_absence_explained() {
    let machine = Machine::new();
    let error = machine.toolbox.provide([REGISTRY]).await.unwrap_err().to_string();
    assert!(
        error.contains("apt-get and dpkg-deb are not on PATH") && error.contains("Install that package"),
        "{error}"
    );

    machine.add_program("apt-get", r#"[ "$3" = update ] || echo "$4" > "$OLDPWD/$4.deb""#);
    machine.add_program("dpkg-deb", r#"mkdir -p "$3/usr/bin"; install "$2" "$3/usr/bin/docker-registry""#);
    let [registry] = machine.toolbox.provide([REGISTRY]).await.unwrap();
    assert_eq!(fs::read_to_string(registry).unwrap(), "docker-registry\n");
    assert_eq!(machine.cache_entries(), ["docker-registry-debian", "lock"]);
}

#[tokio::test]
#[ignore = "downloads from conda-forge and Debian"]
async fn the_servers_for_the_tests_are_really_installed_and_run() {
    let machine = Machine::new();
    for installer in ["micromamba", "python3", "apt-get", "dpkg-deb"] {
        if let Some(path) = Toolbox::from_env().on_path(installer) {
            std::os::unix::fs::symlink(path, machine.folder.path().join(installer)).unwrap();
        }
    }
    let programs = machine.toolbox.provide([SSHD, GIT_LFS, REGISTRY, HELM, KUSTOMIZE]).await.unwrap();
    for (program, argument) in programs.iter().zip(["-V", "version", "--version", "version", "version"]) {
        assert!(program.starts_with(machine.folder.path()));
        assert!(Command::new(program).arg(argument).status().unwrap().success(), "{program:?}");
    }

    let folder = machine.folder.path();
    let sshd = crate::git::Sshd::start(&programs[0], &folder.join("ssh")).await.unwrap();
    let repository = crate::git::Repository::init(&folder.join("repository")).await.unwrap();
    fs::write(folder.join("ssh/known"), sshd.known_as(&sshd.host_key)).unwrap();
    let ssh = "ssh -F none -o IdentityAgent=none -i ssh/client -o UserKnownHostsFile=ssh/known";
    let mut list = Command::new("git");
    list.args(["ls-remote", &sshd.url(&repository)]).env("GIT_SSH_COMMAND", ssh).current_dir(folder);
    assert!(list.status().unwrap().success(), "{:?}", fs::read_to_string(folder.join("ssh/sshd.log")));
}
