//! Which cluster a destination means, and whether it may be used.

use headway_model::application::Destination;
pub use headway_model::cluster::RegisteredCluster;
use headway_model::names::{IN_CLUSTER_NAME, IN_CLUSTER_SERVER};
use headway_model::settings::Settings;

use crate::admission::Unplaced;

pub(crate) fn usable(
    destination: &Destination,
    clusters: &[RegisteredCluster],
    settings: &Settings,
) -> Result<RegisteredCluster, Unplaced> {
    let cluster = find(destination, clusters)?;
    if cluster.server != IN_CLUSTER_SERVER {
        return Err(Unplaced::RemoteCluster(cluster.server));
    }
    if cluster.scope.is_limited() {
        return Err(Unplaced::LimitedCluster);
    }
    if !settings.in_cluster_enabled {
        return Err(Unplaced::InClusterDisabled);
    }
    Ok(cluster)
}

pub fn find(destination: &Destination, clusters: &[RegisteredCluster]) -> Result<RegisteredCluster, Unplaced> {
    let implicit = RegisteredCluster::local();
    let (wanted, found) = match (destination.server().trim_end_matches('/'), destination.name()) {
        ("", "") => return Err(Unplaced::NoCluster),
        (server, "") => (server, clusters.iter().chain([&implicit]).find(|cluster| cluster.server == server)),
        ("", name) => {
            let mut named = clusters.iter().filter(|cluster| cluster.name == name);
            let first = named.next();
            if named.any(|other| first.is_some_and(|first| first.server != other.server)) {
                return Err(Unplaced::AmbiguousName(name.to_owned()));
            }
            (name, first.or((name == IN_CLUSTER_NAME).then_some(&implicit)))
        }
        _ => return Err(Unplaced::ServerAndName),
    };
    found.cloned().ok_or_else(|| Unplaced::UnknownCluster(wanted.to_owned()))
}
