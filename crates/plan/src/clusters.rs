//! Which cluster a destination means, and whether it may be used.

use std::fmt::Display;

use headway_model::application::Destination;
pub use headway_model::cluster::RegisteredCluster;
use headway_model::cluster::Scope;
use headway_model::names::{IN_CLUSTER_NAME, IN_CLUSTER_SERVER};
use headway_model::settings::Settings;
use headway_model::{ObjectKey, redact_repo_url};

use crate::admission::Unplaced;

pub(crate) fn usable(
    destination: &Destination,
    clusters: &[RegisteredCluster],
    settings: &Settings,
) -> Result<RegisteredCluster, Unplaced> {
    let cluster = find(destination, clusters)?;
    if cluster.is_local() && !settings.in_cluster_enabled {
        return Err(Unplaced::InClusterDisabled);
    }
    match cluster.fault.as_deref().or(cluster.server.is_empty().then_some("it has no `server`")) {
        Some(cause) => Err(Unplaced::MalformedCluster { secret: cluster.secret.clone(), cause: cause.to_owned() }),
        None => Ok(cluster),
    }
}

/// The clusters as destinations, where Headway's account has rights only within `own`. A Secret that gives the local
/// cluster an account or limits of its own is left as it is.
pub fn confined(mut clusters: Vec<RegisteredCluster>, own: &Scope) -> Vec<RegisteredCluster> {
    if own.is_limited() && !clusters.iter().any(RegisteredCluster::is_local) {
        let is_name_taken = clusters.iter().any(|cluster| cluster.name == IN_CLUSTER_NAME);
        let name = if is_name_taken { "" } else { IN_CLUSTER_NAME }.to_owned();
        clusters.push(RegisteredCluster { name, ..RegisteredCluster::local() });
    }
    let is_plain = |it: &RegisteredCluster| it.is_local() && !it.scope.is_limited() && !it.config.has_login();
    for cluster in clusters.iter_mut().filter(|cluster| own.is_limited() && is_plain(cluster)) {
        (cluster.scope, cluster.is_confined) = (own.clone(), true);
    }
    clusters
}

/// Why an object is beyond what Headway may manage in the cluster, if it is.
pub fn outside_limits(cluster: &RegisteredCluster, key: &ObjectKey) -> Option<String> {
    let secret = &cluster.secret;
    match key.namespace.as_str() {
        namespace if cluster.scope.includes(namespace) => None,
        "" if cluster.is_confined => Some(format!(
            "{key} is cluster-scoped, and Headway is installed for some namespaces only; have an administrator create it"
        )),
        namespace if cluster.is_confined => Some(format!(
            "{key} is outside the namespaces that Headway is installed for; add {namespace} to --managed-namespaces"
        )),
        "" => Some(format!(
            "{key} is cluster-scoped, and the cluster Secret {secret} is limited to `namespaces`; set `clusterResources` there"
        )),
        namespace => {
            Some(format!("{key} is outside the `namespaces` of the cluster Secret {secret}; add {namespace} there"))
        }
    }
}

/// What the Applications of a cluster that cannot be used are told.
pub fn describe_outage(cluster: &RegisteredCluster, cause: impl Display) -> String {
    let (server, secret) = (redact_repo_url(&cluster.server), &cluster.secret);
    format!("cannot use the cluster {server}: {cause}. Headway keeps trying; check the cluster and its Secret {secret}")
}

pub fn find(destination: &Destination, clusters: &[RegisteredCluster]) -> Result<RegisteredCluster, Unplaced> {
    let implicit = RegisteredCluster::local();
    let at = |server: &str| clusters.iter().chain([&implicit]).find(|cluster| cluster.server == server);
    let (wanted, found) = match (destination.server().trim_end_matches('/'), destination.name()) {
        ("", "") => return Err(Unplaced::NoCluster),
        (server, "") => (server, at(server)),
        ("", name) => {
            let mut named = clusters.iter().filter(|cluster| cluster.name == name);
            let first = named.next();
            if named.any(|other| first.is_some_and(|first| first.server != other.server)) {
                return Err(Unplaced::AmbiguousName(name.to_owned()));
            }
            // The default name is no way round the limits in the local cluster's Secret.
            (name, first.or_else(|| at(IN_CLUSTER_SERVER).filter(|_| name == IN_CLUSTER_NAME)))
        }
        _ => return Err(Unplaced::ServerAndName),
    };
    found.cloned().ok_or_else(|| Unplaced::UnknownCluster(wanted.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_confinement_yields_only_to_a_secret_with_limits_or_an_account() {
        let scope = |name: &str| Scope { namespaces: [name.to_owned()].into(), cluster_resources: false };
        let by_name = Destination { name: Some(IN_CLUSTER_NAME.to_owned()), ..Destination::default() };
        let found = |secret: Option<(&str, &str)>| {
            let data = |(key, value): (&str, &str)| -> std::collections::BTreeMap<String, String> {
                [("server", IN_CLUSTER_SERVER), (key, value)].map(|(k, v)| (k.to_owned(), v.to_owned())).into()
            };
            let secret = secret.map(|entry| RegisteredCluster::from_secret(&Default::default(), &data(entry)));
            find(&by_name, &confined(secret.into_iter().collect(), &scope("own"))).unwrap().scope
        };
        assert_eq!(found(None), scope("own"));
        assert_eq!(found(Some(("name", "home"))), scope("own"));
        assert_eq!(found(Some(("namespaces", "shop"))), scope("shop"));
        assert_eq!(found(Some(("config", r#"{"bearerToken": "t"}"#))), Scope::default());
        assert_eq!(confined(Vec::new(), &Scope::default()), []);
    }

    #[test]
    fn the_local_clusters_limits_hold_under_its_default_name() {
        let scope = Scope { namespaces: ["shop".to_owned()].into(), cluster_resources: false };
        let renamed = [RegisteredCluster { name: "home".to_owned(), scope, ..RegisteredCluster::local() }];
        let destination = Destination { name: Some(IN_CLUSTER_NAME.to_owned()), ..Destination::default() };
        assert_eq!(find(&destination, &renamed).as_ref(), Ok(&renamed[0]));
    }
}
