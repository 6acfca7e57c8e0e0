//! Follows a collection of typed objects in one namespace, such as the Applications.

use std::collections::HashSet;
use std::convert::Infallible;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::mirror::{Change, Detail, mirror};
use crate::{Api, ApiError, Path};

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
    mut report: impl FnMut(Update<T>),
) -> Infallible {
    let name_of = |raw: &RawValue| metadata_of(raw).map(|it| known_as(&it.namespace, it.name));
    let mut names: HashSet<String> = HashSet::new();
    let mut not_relisted = HashSet::new();
    let mut failed = false;
    mirror(api, path, Detail::Whole, |change: Change<'_>| {
        match change {
            Change::ListBegan(_) => not_relisted = names.clone(),
            Change::Listed(raw) | Change::Put(raw) => {
                let Some(name) = name_of(raw)? else { return Ok(()) };
                not_relisted.remove(&name);
                names.insert(name.clone());
                report(match serde_json::from_str(raw.get()) {
                    Ok(object) => Update::Put { name, object },
                    Err(error) => Update::Unreadable { name, cause: error.to_string() },
                });
            }
            Change::Deleted(raw) => {
                let Some(name) = name_of(raw)? else { return Ok(()) };
                names.remove(&name);
                report(Update::Removed { name });
            }
            Change::ListEnded => {
                for name in std::mem::take(&mut not_relisted) {
                    names.remove(&name);
                    report(Update::Removed { name });
                }
                failed = false;
                report(Update::CaughtUp);
            }
            Change::Failed(error) => {
                failed = true;
                report(Update::Failed(error.clone()));
            }
            Change::Resumed if std::mem::take(&mut failed) => report(Update::CaughtUp),
            Change::Resumed => {}
        }
        Ok(())
    })
    .await
}

#[derive(Deserialize)]
struct Metadata {
    #[serde(default)]
    namespace: String,
    name: String,
}

fn metadata_of(raw: &RawValue) -> Result<Metadata, ApiError> {
    #[derive(Deserialize)]
    struct Named {
        metadata: Metadata,
    }
    Ok(serde_json::from_str::<Named>(raw.get())?.metadata)
}
