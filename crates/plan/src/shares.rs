//! Which replica works on what.
//!
//! The work is cut into *shares*, and each has a Lease. Every replica ranks the replicas for a share in the same way,
//! so one that comes or goes moves only the shares for which it ranks first.

use std::fmt;

use headway_model::application::Destination;
use headway_model::cluster::RegisteredCluster;
use headway_model::names::IN_CLUSTER_SERVER;
use headway_model::{Digest, Digester, redact_repo_url};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Share {
    /// The Applications that deploy to this server. They stay together because each spares what the others declare.
    Cluster(String),
    /// An ApplicationSet, by its instance name.
    Set(String),
}

impl Share {
    /// It includes the Applications whose destination is no known cluster, since someone must tell them so.
    pub fn local() -> Self {
        Self::Cluster(IN_CLUSTER_SERVER.to_owned())
    }

    pub fn of(destination: &Destination, clusters: &[RegisteredCluster]) -> Self {
        crate::clusters::find(destination, clusters).map_or_else(|_| Self::local(), |found| Self::Cluster(found.server))
    }

    pub fn may_have_lease(name: &str) -> bool {
        let digest = name.strip_prefix("headway-cluster-").or_else(|| name.strip_prefix("headway-set-"));
        digest.is_some_and(|digest| digest.len() == 16 && digest.bytes().all(|digit| digit.is_ascii_hexdigit()))
    }

    pub fn lease_name(&self) -> String {
        let (Self::Cluster(subject) | Self::Set(subject)) = self;
        let kind = if matches!(self, Self::Cluster(_)) { "cluster" } else { "set" };
        format!("headway-{kind}-{:.16}", Digest::of(subject).to_string())
    }
}

impl fmt::Display for Share {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cluster(server) => write!(formatter, "cluster {}", redact_repo_url(server)),
            Self::Set(name) => write!(formatter, "ApplicationSet {name}"),
        }
    }
}

/// Rendezvous hashing.
pub fn first_choice<'a>(lease: &str, replicas: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    replicas.into_iter().max_by_key(|replica| Digester::default().part(lease).part(replica).finish())
}

/// What a share's Lease says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    NoLease,
    /// It names nobody, or a replica that has left or been evicted.
    Departed,
    ThisReplica,
    Another,
}

#[derive(Clone, Copy, Debug)]
pub struct Situation {
    pub holder: Holder,
    /// Whether the cluster or the set exists.
    pub is_needed: bool,
    pub is_first_choice: bool,
    pub is_working: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Write the Lease, and then begin.
    Take,
    /// Let the work come to a halt, and then free the Lease. That of a share that is gone is deleted.
    GiveUp,
    /// Stop at once: someone has edited or deleted the Lease.
    Abandon,
}

/// No step takes a share from a replica that is alive. That one gives it up itself.
pub fn next_step(Situation { holder, is_needed, is_first_choice, is_working }: Situation) -> Option<Step> {
    match holder {
        Holder::ThisReplica if !(is_needed && is_first_choice) => Some(Step::GiveUp),
        Holder::ThisReplica if is_working => None,
        _ if is_working => Some(Step::Abandon),
        Holder::Another => None,
        _ if is_needed => is_first_choice.then_some(Step::Take),
        _ => (holder == Holder::Departed && is_first_choice).then_some(Step::GiveUp),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_replica_that_comes_or_goes_moves_only_its_own_even_share() {
        let leases: Vec<_> = (0..600).map(|n| Share::Cluster(format!("https://c{n}.example")).lease_name()).collect();
        let spread = |replicas: &[&'static str]| -> Vec<_> {
            leases.iter().map(|lease| first_choice(lease, replicas.iter().copied()).unwrap()).collect()
        };
        let (two, three) = (spread(&["a", "b"]), spread(&["c", "a", "b"]));
        assert!(two.iter().zip(&three).all(|(before, after)| before == after || *after == "c"));
        for replica in ["a", "b", "c"] {
            assert!((160..240).contains(&three.iter().filter(|it| **it == replica).count()), "{replica}");
        }
    }

    #[test]
    fn every_situation_leads_to_the_right_rest_and_none_robs_a_living_replica() {
        let holders = [Holder::NoLease, Holder::Departed, Holder::ThisReplica, Holder::Another];
        for (first_holder, flags) in holders.into_iter().flat_map(|it| (0..8).map(move |flags| (it, flags))) {
            let [is_needed, is_first_choice, is_working] = [1, 2, 4].map(|bit| flags & bit != 0);
            let mut now = Situation { holder: first_holder, is_needed, is_first_choice, is_working };
            for _ in 0..2 {
                (now.holder, now.is_working) = match next_step(now) {
                    Some(Step::Take) => (Holder::ThisReplica, true),
                    Some(Step::GiveUp) => (if is_needed { Holder::Departed } else { Holder::NoLease }, false),
                    Some(Step::Abandon) => (now.holder, false),
                    None => break,
                };
            }
            assert_eq!(next_step(now), None, "{now:?}");
            assert_eq!(now.holder == Holder::Another, first_holder == Holder::Another, "{now:?}");
            assert_eq!(now.is_working, is_needed && is_first_choice && first_holder != Holder::Another, "{now:?}");
        }
    }
}
