//! A chart repository over HTTP: its index, and the archives that the index points to.

mod index;
mod yaml;

use std::collections::BTreeMap;
use std::sync::Arc;

use url::Url;

use self::index::{Index, MAX_INDEX_BYTES};
use super::address::{Repository, Want, is_digest};
use super::conditional::{Validator, is_unchanged};
use super::lead::{Connection, Lead, Setback, Way};
use super::registry::Registry;
use super::store::{MAX_ARCHIVE_BYTES, Packing, Stored};
use crate::http::{self, HttpError, Request};

#[derive(Default)]
pub(super) struct ChartRepository {
    known: Option<Known>,
}

struct Known {
    validator: Validator,
    digest: String,
    /// An index that cannot be read is not downloaded again either.
    index: Result<Index, Setback>,
}

impl ChartRepository {
    pub async fn look(&mut self, connection: &Connection, base: &Url, wants: &[Want]) -> Vec<Result<Lead, Setback>> {
        let known = self.update(connection, base).await.map_err(|setback| match setback {
            Setback::Unusable(cause) => Setback::Outage(format!("its index.yaml cannot be used: {cause}")),
            other => other,
        });
        wants.iter().map(|want| known.clone().and_then(|known| lead(connection, base, known, want))).collect()
    }

    pub async fn versions(
        &mut self,
        connection: &Connection,
        base: &Url,
    ) -> Result<BTreeMap<String, Vec<String>>, Setback> {
        let charts = self.update(connection, base).await?.0.0.iter();
        Ok(charts
            .map(|(name, all)| (name.to_string(), all.iter().map(|it| it.version.to_string()).collect()))
            .collect())
    }

    async fn update(&mut self, connection: &Connection, base: &Url) -> Result<(&Index, &str), Setback> {
        let url = within(base, "index.yaml").unwrap_or_else(|| base.clone());
        let mut request = Request::get(url).authorization(connection.authorization().as_deref());
        if let Some(known) = &self.known {
            request = known.validator.add_to(request);
        }
        let visit = connection.shared.visit(base).await;
        let response = connection.http.send(request.header("accept-encoding", "gzip")).await?;
        if self.known.is_none() || !is_unchanged(&response) {
            if response.status().as_u16() == 404 {
                return Err(Setback::Outage("it has no index.yaml; check the URL".to_owned()));
            }
            let (validator, store) = (Validator::of(&response), &connection.shared.store);
            let download = store.download(response.success()?, MAX_INDEX_BYTES).await?;
            drop(visit);
            let digest = download.digest.clone();
            let index = match self.known.take().filter(|known| known.digest == digest) {
                Some(known) => known.index,
                None => store.pool.run(move || Index::read(&download.path())).await??.map_err(Setback::Unusable),
            };
            self.known = Some(Known { validator, digest, index });
        }
        let known = self.known.as_ref().ok_or(HttpError::Malformed)?;
        Ok((known.index.as_ref().map_err(Setback::clone)?, &known.digest))
    }
}

fn lead(connection: &Connection, base: &Url, (index, edition): (&Index, &str), want: &Want) -> Result<Lead, Setback> {
    let repository = http::shown(base);
    let repository = repository.trim_end_matches('/');
    let Want::Chart { name, version, pass_credentials } = want else {
        return Err(Setback::Unusable("a chart repository holds only charts".to_owned()));
    };
    let release = index.find(name, version).ok_or_else(|| {
        Setback::Missing(if index.has(name) {
            format!("{repository} has no version {version:?} of chart {name:?}; publish it or correct the version")
        } else {
            format!("{repository} has no chart {name:?}, at {version:?} or any version; publish it or correct the name")
        })
    })?;
    let url = release.url.as_deref().and_then(|url| within(base, url));
    let url = url.filter(|url| http::is_web(url) || url.scheme() == "oci");
    let url = url.ok_or_else(|| Setback::Unusable("the index gives no HTTP or OCI URL for it".to_owned()))?;
    let digest = release.digest.as_deref().map(|hex| hex.trim_start_matches("sha256:").to_ascii_lowercase());
    let digest = digest.map(|hex| format!("sha256:{hex}")).filter(|digest| is_digest(digest));
    Ok(Lead {
        revision: release.version.to_string(),
        // Without a digest, any change to the index may mean that the chart was published again.
        evidence: digest.clone().unwrap_or_else(|| format!("index:{edition}")),
        way: Way::Archive(Box::new(Archive {
            connection: connection.clone(),
            base: base.clone(),
            pass_credentials: *pass_credentials,
            version: release.version.to_string(),
            url,
            digest,
        })),
    })
}

/// A relative reference keeps the repository's query, where some servers want a token.
fn within(base: &Url, reference: &str) -> Option<Url> {
    Url::parse(reference).ok().or_else(|| {
        let mut url = base.join(reference).ok()?;
        if url.query().is_none() && url.origin() == base.origin() {
            url.set_query(base.query());
        }
        Some(url)
    })
}

/// One version of a chart, as the index describes it.
pub(super) struct Archive {
    connection: Connection,
    base: Url,
    pass_credentials: bool,
    version: String,
    url: Url,
    digest: Option<String>,
}

impl Archive {
    pub async fn fetch(self) -> Result<Arc<Stored>, Setback> {
        if self.url.scheme() == "oci" {
            return self.pull().await;
        }
        let Connection { shared, key, http, .. } = &self.connection;
        let download = async {
            let _visit = shared.visit(&self.url).await;
            let response = http.send(self.request()).await.and_then(|response| response.success());
            let response = response.map_err(|error| Setback::Outage(format!("{}: {error}", http::shown(&self.url))))?;
            let download = shared.store.download(response, MAX_ARCHIVE_BYTES).await?;
            if self.digest.as_ref().is_some_and(|digest| *digest != download.digest) {
                let cause = "the archive does not have the digest that the index gives; index the repository again";
                return Err(Setback::Outage(cause.to_owned()));
            }
            Ok((download, Packing::Chart))
        };
        match &self.digest {
            Some(digest) => shared.store.obtain(*key, &format!("chart:{digest}"), download).await,
            None => {
                let packed = download.await?;
                shared.store.obtain(*key, &format!("chart:{}", packed.0.digest), async { Ok(packed) }).await
            }
        }
    }

    fn request(&self) -> Request {
        let mut url = self.url.clone();
        if !self.pass_credentials && !http::is_same_server(&self.base, &url) {
            return Request::get(url).anonymous();
        }
        if url.username().is_empty() && url.password().is_none() {
            // Neither can fail on an HTTP URL.
            let _ = (url.set_username(self.base.username()), url.set_password(self.base.password()));
        }
        Request::get(url).authorization(self.connection.authorization().as_deref())
    }

    /// An index may point into a registry, as `oci://host/path:tag`.
    async fn pull(self) -> Result<Arc<Stored>, Setback> {
        let Connection { shared, key, access, .. } = &self.connection;
        let tagged = self.url.as_str().rsplit_once(':').filter(|(_, tag)| !tag.contains('/'));
        let (url, tag) = tagged.unwrap_or((self.url.as_str(), &self.version));
        let repository = Repository::new(url, access)
            .map_err(|flaw| Setback::Unusable(format!("its address in the index {flaw}")))?;
        let mut access = (**access).clone();
        if !self.pass_credentials && !http::is_same_server(&self.base, &repository.api) {
            access.credential = None;
        }
        let registry = Registry::new(Connection::new(shared, *key, Arc::new(access)).await?, repository.clone());
        let absent = || Setback::Outage(format!("the index points to {repository}, which has no tag {tag:?}"));
        registry.pull(&registry.resolve(tag).await?.ok_or_else(absent)?).await
    }
}

#[cfg(test)]
mod tests;
