//! One-off questions about a chart repository or a registry. No error holds a credential.

use std::collections::BTreeMap;
use std::sync::Arc;

use headway_model::repository::Access;

use super::address::{Address, Place};
use super::charts::ChartRepository;
use super::lead::{Connection, Setback};
use super::registry::Registry;
use super::{Artifact, Artifacts};
use crate::http::HttpError;

/// An address needs a chart and a revision, though these questions are about neither.
const ANY: &str = "any";

impl Artifacts {
    /// The versions of each chart. A registry cannot list its charts, so it is only logged in to.
    pub async fn charts(&self, url: &str, access: &Access) -> Result<BTreeMap<String, Vec<String>>, String> {
        let (repository, name, version) = (url.to_owned(), ANY.to_owned(), String::new());
        match self.reach(&Artifact::Chart { repository, name, version, pass_credentials: false }, access).await? {
            (Place::Charts(base), connection) => {
                ChartRepository::default().versions(&connection, &base).await.map_err(cause)
            }
            (Place::Registry(repository), connection) => match Registry::new(connection, repository).greet().await {
                // Its public charts may be readable all the same.
                Err(HttpError::Status(_)) if access.credential.is_none() => Ok(BTreeMap::new()),
                answer => answer.map(|()| BTreeMap::new()).map_err(|error| error.to_string()),
            },
            (place, _) => Err(format!("{place} is no chart repository")),
        }
    }

    pub async fn tags(&self, url: &str, access: &Access) -> Result<Vec<String>, String> {
        self.registry(url, access).await?.tags().await.map_err(|error| error.to_string())
    }

    /// Those of an artifact's manifest. None if the registry has no such digest or tag.
    pub async fn annotations(
        &self,
        url: &str,
        revision: &str,
        access: &Access,
    ) -> Result<Option<BTreeMap<String, String>>, String> {
        self.registry(url, access).await?.annotations(revision).await.map_err(|error| error.to_string())
    }

    async fn registry(&self, url: &str, access: &Access) -> Result<Registry, String> {
        match self.reach(&Artifact::Oci { url: url.to_owned(), revision: ANY.to_owned() }, access).await? {
            (Place::Registry(repository), connection) => Ok(Registry::new(connection, repository)),
            (place, _) => Err(format!("{place} is no registry")),
        }
    }

    async fn reach(&self, artifact: &Artifact, access: &Access) -> Result<(Place, Connection), String> {
        match Address::new(artifact, access) {
            Address { place: Place::Nowhere(flaw), .. } => Err(flaw),
            Address { key, place, .. } => {
                Ok((place, Connection::new(&self.0, key, Arc::new(access.clone())).await.map_err(cause)?))
            }
        }
    }
}

fn cause(setback: Setback) -> String {
    let (Setback::Outage(cause) | Setback::Missing(cause) | Setback::Unusable(cause)) = setback;
    cause
}
