//! The revisions that a set's Git generators follow, through the watchers that Applications use too.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{pending, select_all};
use headway_model::signatures::{Demand, SignatureRules};
use headway_model::{Digest, normalize_repo_url, redact_repo_url};
use headway_source::{Folder, PinMark, PinState, Remote, Repositories, Revision, Signed, Subscription, Unverified};
use jiff::Timestamp;
use tokio::time::Instant;

use super::Order;
use crate::inputs::{GitRef, Pinned};
use crate::{Shared, Surroundings, project_of};

const SIGNATURE_RETRY: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Revisions(BTreeMap<GitRef, Followed>);

enum Followed {
    /// With the signatures that the project requires.
    Remote(Box<Subscription>, Option<Demand>),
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
    /// When a verdict on a signature may turn out otherwise.
    pub expires: Option<Instant>,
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

    pub async fn read(&mut self, repositories: &Repositories) -> Reading {
        let mut reading = Reading::default();
        for (wanted, followed) in &mut self.0 {
            let pin = match followed {
                Followed::Fixed(pin) => pin.clone(),
                Followed::Remote(subscription, demand) => {
                    let status = subscription.status();
                    let Some(state) = status.known else { continue };
                    reading.is_waiting |= status.is_waiting;
                    reading.marks.push(subscription.mark(&state));
                    reading.outages.extend(state.outage.clone().map(|outage| (wanted.clone(), outage)));
                    let mut pin = pin(subscription, &state);
                    if let (Some(demand), Some(Ok(commit))) = (demand, state.pin) {
                        let verdict =
                            repositories.verify(subscription.mirror(), Signed { commit, tag: state.tag }, demand).await;
                        reading.expires = reading.expires.into_iter().chain(expiry(&verdict)).min();
                        if let Err(Unverified { message, .. }) = verdict {
                            pin = Err(format!(
                                "cannot use {} at commit {}: {message}",
                                subscription.remote(),
                                commit.short()
                            ));
                        }
                    }
                    pin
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
            Followed::Remote(subscription, _) => Some(&mut **subscription),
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
        (Ok((remote, demand)), Some(Followed::Remote(mut subscription, _))) => {
            subscription.set_access(remote.access());
            Followed::Remote(subscription, demand)
        }
        (Ok((remote, demand)), _) => Followed::Remote(
            shared.repositories.subscribe(&remote, &Revision::new(&wanted.revision, "")).into(),
            demand,
        ),
    }
}

fn remote(shared: &Shared, order: &Order, url: &str) -> Result<(Remote, Option<Demand>), String> {
    if shared.options.offline && !url.starts_with('/') && !url.starts_with("file://") {
        let url = redact_repo_url(url);
        return Err(format!("{url} is remote, and this run is offline; give a folder for it, or go online"));
    }
    let (name, Surroundings { project, repositories, .. }) = (project_of(&order.set), &order.surroundings);
    let demand = match (name, project) {
        (Some(name), None) => return Err(format!("the project {name} does not exist; create it, or name another")),
        (Some(_), Some(project)) => SignatureRules::of(&project.spec).demand(url, &repositories.keyring)?,
        (None, _) => None,
    };
    let access = repositories.access(url, name.unwrap_or_default());
    Ok((Remote::new(url, &access).map_err(|invalid| invalid.to_string())?, demand))
}

fn expiry(verdict: &Result<Option<Timestamp>, Unverified>) -> Option<Instant> {
    let left = match verdict {
        Ok(until) => Duration::try_from((*until)?.duration_since(Timestamp::now())).unwrap_or_default(),
        Err(failure) => failure.is_transient.then_some(SIGNATURE_RETRY)?,
    };
    // The clock may be set meanwhile, and GnuPG counts in whole seconds.
    Some(Instant::now() + left.min(Duration::from_hours(24)) + Duration::from_secs(1))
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
