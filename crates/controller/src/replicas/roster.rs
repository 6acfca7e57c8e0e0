//! The Leases as the watch has delivered them. It may be late, so it only says where to look.

use std::collections::HashMap;
use std::time::Duration;

use headway_cluster::{ApiError, Update};
use headway_plan::shares::{self, Holder, Share};
use tokio::time::Instant;

use super::lease::{self, Lease};
use super::membership::{NOTES, Notes, RENEWAL};
use super::report::{REPORT, Report};
use super::tidings::Tiding;

/// A replica that has missed two renewals may be dead, and no longer speaks for its shares.
const SILENCE: Duration = RENEWAL.saturating_mul(3);

#[derive(Default)]
pub(super) struct Roster {
    /// The name of this replica's Lease.
    pub own: String,
    pub is_listed: bool,
    /// Why the Leases are not being followed.
    pub failure: Option<ApiError>,
    /// Whether anyone else may have worked since this process read its inputs.
    pub has_had_company: bool,
    replicas: HashMap<String, Replica>,
    shares: HashMap<String, (Lease, Report)>,
}

struct Replica {
    lease: Lease,
    notes: Notes,
    seen_at: Instant,
    /// When it was seen, or else when we last tried to evict it.
    spared_at: Instant,
}

impl Roster {
    /// Whether the update can change no holder and no first choice.
    pub fn is_a_renewal(&self, update: &Update<Lease>) -> bool {
        let Update::Put { name, object } = update else { return false };
        self.replicas.get(name).is_some_and(|known| known.lease.metadata.uid == object.metadata.uid)
    }

    /// Returns what another replica has to tell, that it has not told before.
    pub fn take_in(&mut self, update: Update<Lease>) -> Vec<Tiding> {
        match update {
            Update::Put { name, mut object } => {
                object.metadata.managed_fields = None;
                if lease::is_of_a_replica(&name) {
                    return self.put_replica(name, object);
                }
                let report = object.read(REPORT);
                self.shares.insert(name, (object, report));
            }
            Update::Removed { name } | Update::Unreadable { name, .. } => {
                self.replicas.remove(&name);
                self.shares.remove(&name);
            }
            Update::CaughtUp => (self.is_listed, self.failure) = (true, None),
            Update::Failed(error) => {
                if self.failure.replace(error.clone()).is_none() {
                    tracing::error!("{}", lease::describe_failure("cannot read the Leases", &error));
                }
            }
        }
        Vec::new()
    }

    fn put_replica(&mut self, name: String, lease: Lease) -> Vec<Tiding> {
        let known = self.replicas.get(&name);
        let notes: Notes = lease.read(NOTES);
        let heard = known.filter(|known| known.lease.spec.holder_identity == lease.spec.holder_identity);
        let news = if name == self.own { Vec::new() } else { notes.after(heard.map_or(0, |it| it.notes.count)) };
        self.has_had_company |= name != self.own;
        self.replicas.insert(name, Replica { lease, notes, seen_at: Instant::now(), spared_at: Instant::now() });
        news
    }

    fn others(&self) -> impl Iterator<Item = &Replica> {
        self.replicas.iter().filter(|(name, _)| **name != self.own).map(|(_, replica)| replica)
    }

    pub fn replica_count(&self) -> usize {
        self.replicas.len()
    }

    pub fn has_others(&self) -> bool {
        self.others().next().is_some()
    }

    pub fn silent_for(&self, duration: Duration) -> Vec<Lease> {
        self.others().filter(|it| it.spared_at.elapsed() >= duration).map(|it| it.lease.clone()).collect()
    }

    pub fn give_time(&mut self, name: &str) {
        self.replicas.get_mut(name).into_iter().for_each(|replica| replica.spared_at = Instant::now());
    }

    pub fn is_first_choice(&self, lease: &str) -> bool {
        let names = self.others().map(|replica| replica.lease.name()).chain([self.own.as_str()]);
        shares::first_choice(lease, names) == Some(&self.own)
    }

    pub fn share_leases(&self) -> impl Iterator<Item = &str> {
        self.shares.keys().map(String::as_str)
    }

    /// `own` is what this replica is called as a holder.
    pub fn holder(&self, lease: &str, own: &str) -> Holder {
        match self.shares.get(lease) {
            None => Holder::NoLease,
            Some((lease, _)) if lease.spec.holder_identity == own => Holder::ThisReplica,
            Some((lease, _)) if self.other_holder(lease).is_some() => Holder::Another,
            Some(_) => Holder::Departed,
        }
    }

    fn other_holder(&self, share: &Lease) -> Option<&Replica> {
        let named = self.replicas.get(share.holder_name()).filter(|_| share.holder_name() != self.own);
        named.filter(|replica| replica.lease.as_holder() == share.spec.holder_identity)
    }

    /// What the share's holder says of it and of itself, if that is another replica and is heard from.
    pub fn of_another(&self, share: &Share) -> Option<(&Report, &Notes)> {
        let (lease, report) = self.shares.get(&share.lease_name())?;
        let holder = self.other_holder(lease).filter(|holder| holder.seen_at.elapsed() < SILENCE)?;
        Some((report, &holder.notes))
    }
}
