//! A plain URL, pinned by its content.

use std::sync::Arc;

use headway_model::Digest;
use url::Url;

use super::conditional::{Validator, is_unchanged};
use super::lead::{Connection, Lead, Setback, Way};
use super::store::{Packing, Stored};
use crate::http::{self, Request};

const MAX_BYTES: u64 = 64 << 20;

#[derive(Default)]
pub(super) struct RemoteFile {
    last: Option<(Validator, String, Arc<Stored>)>,
}

impl RemoteFile {
    pub async fn look(&mut self, connection: &Connection, url: &Url) -> Result<Lead, Setback> {
        let last = self.last.clone().filter(|(_, _, stored)| !stored.is_damaged());
        let mut request = Request::get(url.clone()).authorization(connection.authorization().as_deref());
        if let Some((validator, ..)) = &last {
            request = validator.add_to(request);
        }
        let _visit = connection.shared.visit(url).await;
        let response = connection.http.send(request).await?;
        if matches!(response.status().as_u16(), 404 | 410) {
            let (url, status) = (http::shown(url), response.status());
            return Err(Setback::Missing(format!(
                "there is no file at {url} ({status}); publish it or correct the URL"
            )));
        }
        let (validator, digest, stored) = match last.filter(|_| is_unchanged(&response)) {
            Some(last) => last,
            None => {
                let (validator, store) = (Validator::of(&response), &connection.shared.store);
                let download = store.download(response.success()?, MAX_BYTES).await?;
                let digest = download.digest.clone();
                // A server that is caught in mid-upload must not have every object of the file pruned.
                if digest == format!("sha256:{}", Digest::of("")) {
                    return Err(Setback::Outage("the file is empty; if that is meant, put a comment in it".to_owned()));
                }
                let ready = async { Ok((download, Packing::File)) };
                (validator, digest.clone(), store.obtain(connection.key, &format!("file:{digest}"), ready).await?)
            }
        };
        self.last = Some((validator, digest.clone(), stored.clone()));
        Ok(Lead { revision: digest.clone(), evidence: digest, way: Way::Here(stored) })
    }
}
