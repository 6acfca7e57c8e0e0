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
    mut report: impl FnMut(Update<T>),
) -> Infallible {
    let mut names: HashSet<String> = HashSet::new();
    let mut not_relisted = HashSet::new();
    let mut failed = false;
    mirror(api, path, Detail::Whole, |change: Change<'_>| {
        match change {
            Change::ListBegan(_) => not_relisted = names.clone(),
            Change::Listed(raw) | Change::Put(raw) => {
                let name = name_of(raw)?;
                not_relisted.remove(&name);
                names.insert(name.clone());
                report(match serde_json::from_str(raw.get()) {
                    Ok(object) => Update::Put { name, object },
                    Err(error) => Update::Unreadable { name, cause: error.to_string() },
                });
            }
            Change::Deleted(raw) => {
                let name = name_of(raw)?;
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

fn name_of(raw: &RawValue) -> Result<String, ApiError> {
    #[derive(Deserialize)]
    struct Named {
        metadata: Metadata,
    }
    #[derive(Deserialize)]
    struct Metadata {
        name: String,
    }
    Ok(serde_json::from_str::<Named>(raw.get())?.metadata.name)
}
