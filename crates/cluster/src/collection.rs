//! Follows a collection of typed objects in one namespace, such as the Applications.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::mirror::{Change, Detail, mirror};
use crate::relist::Errand;
use crate::{Api, ApiError, Path, Relister, ResourceVersion};

pub enum Update<T> {
    Put {
        name: String,
        object: T,
    },
    Removed {
        name: String,
    },
    /// The object exists, but does not fit `T`.
    Unreadable {
        name: String,
        cause: String,
    },
    /// Every object has been reported, and changes follow as they happen.
    CaughtUp,
    /// Changes are being missed until the next `CaughtUp`.
    Failed(ApiError),
}

pub async fn follow_collection<T: DeserializeOwned>(
    api: &Api,
    path: &Path,
    report: impl FnMut(Update<T>),
) -> Infallible {
    follow_collection_as(api, path, |_, name| Some(name), report).await
}

/// For a collection that spans namespaces. `known_as` makes an object's name from its namespace and own name, or
/// leaves the object out.
pub async fn follow_collection_as<T: DeserializeOwned>(
    api: &Api,
    path: &Path,
    known_as: impl Fn(&str, String) -> Option<String>,
    report: impl FnMut(Update<T>),
) -> Infallible {
    Relister::default().follow_as(api, path, known_as, report).await
}

impl Relister {
    /// Like [`follow_collection`], and it is listed anew when this is asked to.
    pub async fn follow<T: DeserializeOwned>(
        &self,
        api: &Api,
        path: &Path,
        report: impl FnMut(Update<T>),
    ) -> Infallible {
        self.follow_as(api, path, |_, name| Some(name), report).await
    }

    pub async fn follow_as<T: DeserializeOwned>(
        &self,
        api: &Api,
        path: &Path,
        known_as: impl Fn(&str, String) -> Option<String>,
        mut report: impl FnMut(Update<T>),
    ) -> Infallible {
        let (mut known, mut errands) = (Known::default(), self.errands());
        loop {
            let sink = |change: Change<'_>| known.take_in(change, &known_as, &mut report);
            let errand = tokio::select! {
                never = mirror(api, path, Detail::Whole, sink) => return never,
                errand = errands.recv() => errand.ok(),
            };
            known.errand = errand;
        }
    }
}

#[derive(Default)]
struct Known {
    versions: HashMap<String, ResourceVersion>,
    not_relisted: HashSet<String>,
    has_failed: bool,
    errand: Option<Errand>,
}

impl Known {
    fn take_in<T: DeserializeOwned>(
        &mut self,
        change: Change<'_>,
        known_as: impl Fn(&str, String) -> Option<String>,
        mut report: impl FnMut(Update<T>),
    ) -> Result<(), ApiError> {
        let identify = |raw: &RawValue| {
            let Metadata { namespace, name, resource_version } = metadata_of(raw)?;
            Ok::<_, ApiError>(known_as(&namespace, name).map(|name| (name, ResourceVersion::parse(&resource_version))))
        };
        match change {
            Change::ListBegan(_) => self.not_relisted = self.versions.keys().cloned().collect(),
            Change::Listed(raw) | Change::Put(raw) => {
                let Some((name, version)) = identify(raw)? else { return Ok(()) };
                self.not_relisted.remove(&name);
                if self.versions.insert(name.clone(), version) != Some(version) || version == ResourceVersion::default()
                {
                    report(match serde_json::from_str(raw.get()) {
                        Ok(object) => Update::Put { name, object },
                        Err(error) => Update::Unreadable { name, cause: error.to_string() },
                    });
                }
            }
            Change::Deleted(raw) => {
                let Some((name, _)) = identify(raw)? else { return Ok(()) };
                self.versions.remove(&name);
                report(Update::Removed { name });
            }
            Change::ListEnded => {
                for name in std::mem::take(&mut self.not_relisted) {
                    self.versions.remove(&name);
                    report(Update::Removed { name });
                }
                report(Update::CaughtUp);
                (self.has_failed, self.errand) = (false, None);
            }
            Change::Failed(error) => {
                report(Update::Failed(error.clone()));
                (self.has_failed, self.errand) = (true, None);
            }
            Change::Resumed if std::mem::take(&mut self.has_failed) => report(Update::CaughtUp),
            Change::Resumed => {}
        }
        Ok(())
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    #[serde(default)]
    namespace: String,
    name: String,
    #[serde(default)]
    resource_version: String,
}

fn metadata_of(raw: &RawValue) -> Result<Metadata, ApiError> {
    #[derive(Deserialize)]
    struct Named {
        metadata: Metadata,
    }
    Ok(serde_json::from_str::<Named>(raw.get())?.metadata)
}
