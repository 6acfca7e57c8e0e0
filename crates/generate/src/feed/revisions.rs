//! The revisions that a set's Git generators follow, through the watchers that Applications use too.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures::FutureExt;
use futures::future::{pending, select_all};
use headway_model::{Digest, normalize_repo_url, redact_repo_url};
use headway_source::{Folder, PinMark, PinState, Remote, Revision, Subscription};

use super::Order;
use crate::inputs::{GitRef, Pinned};
use crate::{Shared, project_of};

#[derive(Default)]
pub(super) struct Revisions(BTreeMap<GitRef, Followed>);

enum Followed {
    Remote(Box<Subscription>),
    /// A working tree, or a refusal.
    Fixed(Result<Pinned, String>),
}

/// What they say at one moment.
#[derive(Default)]
pub(super) struct Reading {
    pub pins: BTreeMap<GitRef, Result<Pinned, String>>,
    pub outages: BTreeMap<GitRef, Arc<str>>,
    pub marks: Vec<PinMark>,
    /// A listing that a refresh asked for has neither ended nor become overdue.
    pub is_waiting: bool,
}

impl Revisions {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Returns whether any is new.
    pub fn add(&mut self, shared: &Shared, order: &Order, wanted: &BTreeSet<GitRef>) -> bool {
        let before = self.count();
        for it in wanted {
            self.0.entry(it.clone()).or_insert_with(|| follow(shared, order, it, None));
        }
        self.count() > before
    }

    pub fn keep_only(&mut self, wanted: &BTreeSet<GitRef>) {
        self.0.retain(|it, _| wanted.contains(it));
    }

    /// Takes up other credentials, or another project.
    pub fn renew(&mut self, shared: &Shared, order: &Order) {
        let renew = |(it, known): (GitRef, _)| (it.clone(), follow(shared, order, &it, Some(known)));
        self.0 = std::mem::take(&mut self.0).into_iter().map(renew).collect();
    }

    pub fn refresh(&mut self) {
        self.subscriptions().for_each(|subscription| subscription.refresh());
    }

    pub fn read(&mut self) -> Reading {
        let mut reading = Reading::default();
        for (wanted, followed) in &mut self.0 {
            let pin = match followed {
                Followed::Fixed(pin) => pin.clone(),
                Followed::Remote(subscription) => {
                    let status = subscription.status();
                    let Some(state) = status.known else { continue };
                    reading.is_waiting |= status.is_waiting;
                    reading.marks.push(subscription.mark(&state));
                    reading.outages.extend(state.outage.clone().map(|outage| (wanted.clone(), outage)));
                    pin(subscription, &state)
                }
            };
            reading.pins.insert(wanted.clone(), pin);
        }
        reading
    }

    /// Returns when `read` may have something new to say. It is safe to cancel.
    pub async fn changed(&mut self) {
        select_all(self.subscriptions().map(|it| it.changed().boxed()).chain([pending().boxed()])).await;
    }

    fn subscriptions(&mut self) -> impl Iterator<Item = &mut Subscription> {
        self.0.values_mut().filter_map(|followed| match followed {
            Followed::Remote(subscription) => Some(&mut **subscription),
            Followed::Fixed(_) => None,
        })
    }
}

fn follow(shared: &Shared, order: &Order, wanted: &GitRef, known: Option<Followed>) -> Followed {
    let url = &wanted.url;
    let plain = |url: &str| normalize_repo_url(url.trim().trim_end_matches('/'));
    if let Some((_, folder)) = shared.options.local.iter().find(|(local, _)| plain(local) == plain(url)) {
        let origin = Digest::of(folder.as_os_str().as_encoded_bytes());
        let files = Arc::new(Folder::new(folder.clone(), origin));
        return Followed::Fixed(Ok(Pinned { commit: None, origin, files }));
    }
    match (remote(shared, order, url), known) {
        (Err(refusal), _) => Followed::Fixed(Err(refusal)),
        (Ok(remote), Some(Followed::Remote(mut subscription))) => {
            subscription.set_access(remote.access());
            Followed::Remote(subscription)
        }
        (Ok(remote), _) => {
            Followed::Remote(shared.repositories.subscribe(&remote, &Revision::new(&wanted.revision, "")).into())
        }
    }
}

fn remote(shared: &Shared, order: &Order, url: &str) -> Result<Remote, String> {
    if shared.options.offline && !url.starts_with('/') && !url.starts_with("file://") {
        let url = redact_repo_url(url);
        return Err(format!("{url} is remote, and this run is offline; give a folder for it, or go online"));
    }
    let name = project_of(&order.set);
    match (name, &order.surroundings.project) {
        (Some(name), None) => return Err(format!("the project {name} does not exist; create it, or name another")),
        (Some(name), Some(project))
            if project.spec.signature_keys.as_ref().is_some_and(|keys| !keys.is_empty())
                || project.spec.source_integrity.is_some() =>
        {
            return Err(format!("the project {name} requires signed commits, which a Git generator cannot check"));
        }
        _ => {}
    }
    let access = order.surroundings.repositories.access(url, name.unwrap_or_default());
    Remote::new(url, &access).map_err(|invalid| invalid.to_string())
}

/// A pin stays in force through an outage. A revision that was missing may have come into being meanwhile.
fn pin(subscription: &Subscription, state: &PinState) -> Result<Pinned, String> {
    match (state.pin, &state.outage) {
        (Some(Ok(commit)), _) => Ok(Pinned {
            commit: Some(commit.to_string()),
            origin: Digest::of(subscription.remote().key()),
            files: subscription.mirror().files(commit),
        }),
        (_, Some(outage)) => Err(outage.to_string()),
        (Some(Err(unresolved)), None) => Err(unresolved
            .explain(subscription.remote(), subscription.revision())
            .replace("`targetRevision`", "`revision`")),
        (None, None) => Err(format!("{} has not answered", subscription.remote())),
    }
}
