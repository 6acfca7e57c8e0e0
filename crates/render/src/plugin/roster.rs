//! Which plugins there are, and whether each can be asked.
//!
//! A sidecar is never forgotten. One that restarts takes its socket away for a while, and the folders that it would
//! claim must not be read as plain manifests meanwhile.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::sync::{Notify, Semaphore, watch};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::protocol::{SOCKET_SUFFIX, Traits};
use super::runner::Runner;
use super::sidecar::{CallError, Sidecar};
use super::{Config, Timing};

const MAX_PLUGINS: usize = 256;

pub(super) struct Plugin {
    pub name: String,
    pub backend: Backend,
    /// Each plugin has its own, and discovery has others, so that slow renders hold up only their like.
    pub renders: Semaphore,
    pub discoveries: Semaphore,
    /// A call went unanswered, so the sidecar is to be checked.
    pub doubted: Notify,
}

pub(super) enum Backend {
    Local(Runner),
    Sidecar(Sidecar),
}

#[derive(Clone)]
pub(crate) struct Member {
    pub(super) plugin: Arc<Plugin>,
    pub(super) state: State,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct State {
    /// As last heard. With neither this nor `trouble`, the first check is under way.
    pub traits: Option<Traits>,
    /// Why it cannot be asked now.
    pub trouble: Option<String>,
    /// Counts restarts, after which its answers may differ.
    pub life: u64,
}

#[derive(Clone, Default)]
pub(super) struct Roster {
    /// By the name of the socket, which is the order of discovery.
    members: BTreeMap<String, Member>,
    /// Headway has just started, and sidecars may yet appear.
    pub is_warming_up: bool,
}

type Shared = watch::Sender<Roster>;

impl Roster {
    pub fn watch(config: &Config, scratch: &Path, stop: &CancellationToken) -> watch::Receiver<Self> {
        let mut roster = Self::default();
        for definition in &config.local {
            let runner =
                Runner { definition: definition.clone(), scratch: scratch.into(), time: config.timing.command };
            let state = State { traits: Some(runner.traits()), ..State::default() };
            roster.add(&definition.name, Backend::Local(runner), state);
        }
        roster.is_warming_up = config.socket_dir.as_deref().is_some_and(Path::is_dir);
        let (shared, receiver) = watch::channel(roster);
        if let Some(folder) = config.socket_dir.clone() {
            let scout = Scout { folder, shared, timing: config.timing, stop: stop.clone() };
            scout.scan();
            tokio::spawn(stop.clone().run_until_cancelled_owned(scout.run()));
        }
        receiver
    }

    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.members.values()
    }

    /// None if the name is taken.
    fn add(&mut self, name: &str, backend: Backend, state: State) -> Option<Arc<Plugin>> {
        let key = format!("{name}{SOCKET_SUFFIX}");
        if self.members.contains_key(&key) || self.members.len() >= MAX_PLUGINS {
            return None;
        }
        // Plugins often wait for the network.
        let places = || Semaphore::new(std::thread::available_parallelism().map_or(1, usize::from).max(4) * 2);
        let plugin =
            Plugin { name: name.to_owned(), backend, renders: places(), discoveries: places(), doubted: Notify::new() };
        Some(self.members.entry(key).or_insert(Member { plugin: Arc::new(plugin), state }).plugin.clone())
    }
}

#[derive(Clone)]
struct Scout {
    folder: PathBuf,
    shared: Shared,
    timing: Timing,
    stop: CancellationToken,
}

impl Scout {
    async fn run(self) {
        let warm_up = async {
            sleep(self.timing.warm_up).await;
            self.scan();
            self.shared.send_if_modified(|roster| std::mem::take(&mut roster.is_warming_up));
        };
        let scan = async {
            loop {
                sleep(self.timing.scan).await;
                self.scan();
            }
        };
        tokio::join!(warm_up, scan);
    }

    fn scan(&self) {
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let (file_name, socket) = (entry.file_name(), entry.path());
            let Some(name) = file_name.to_str().and_then(|name| name.strip_suffix(SOCKET_SUFFIX)) else { continue };
            if identity(&socket).is_none() {
                continue;
            }
            let (sidecar, mut added) = (Sidecar { socket }, None);
            self.shared.send_if_modified(|roster| {
                added = roster.add(name, Backend::Sidecar(sidecar.clone()), State::default());
                added.is_some()
            });
            if let Some(plugin) = added {
                tokio::spawn(self.stop.clone().run_until_cancelled_owned(self.clone().follow(plugin, sidecar)));
            }
        }
    }

    /// A sidecar that is well is left alone, because it logs every call.
    async fn follow(self, plugin: Arc<Plugin>, sidecar: Sidecar) {
        let (mut state, mut answered_on, mut is_doubted) = (State::default(), None, true);
        loop {
            let socket = identity(&sidecar.socket);
            if is_doubted || state.trouble.is_some() || socket != answered_on {
                match sidecar.check(self.timing.check).await {
                    Ok(traits) => {
                        let life = state.life + u64::from(socket != answered_on);
                        (state, answered_on) = (State { traits: Some(traits), trouble: None, life }, socket);
                    }
                    Err(CallError::Silent(cause) | CallError::Failed(cause)) => state.trouble = Some(cause),
                }
                self.publish(&plugin, &state);
            }
            is_doubted = timeout(self.timing.scan, plugin.doubted.notified()).await.is_ok();
        }
    }

    fn publish(&self, plugin: &Plugin, state: &State) {
        let is_news = self.shared.send_if_modified(|roster| {
            let member = roster.members.get_mut(&format!("{}{SOCKET_SUFFIX}", plugin.name));
            member.is_some_and(|member| std::mem::replace(&mut member.state, state.clone()) != *state)
        });
        match &state.trouble {
            Some(cause) if is_news => tracing::warn!(plugin = plugin.name, cause, "a plugin cannot be asked"),
            None if is_news => tracing::info!(plugin = plugin.name, "a plugin is ready"),
            _ => {}
        }
    }
}

/// Differs each time that a server binds the path.
fn identity(socket: &Path) -> Option<(u64, i64, i64)> {
    let socket = fs::metadata(socket).ok().filter(|it| it.file_type().is_socket())?;
    Some((socket.ino(), socket.mtime(), socket.mtime_nsec()))
}
