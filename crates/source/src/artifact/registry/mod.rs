//! One repository of an OCI registry: its tags, its manifests and their content.

mod login;
mod manifest;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use headway_model::Digest;
use serde::Deserialize;
use url::Url;

use self::login::Login;
use super::address::{Repository, Want, is_digest};
use super::lead::{Connection, Lead, Setback, Way};
use super::store::{MAX_ARCHIVE_BYTES, Stored};
use crate::http::{self, HttpError, Method, Request, Response, StatusCode};
use crate::meter::Visit;

const MAX_MANIFEST_BYTES: u64 = 4 << 20;
/// For all pages together.
const MAX_TAG_LIST_BYTES: u64 = 32 << 20;
const MAX_PAGES: usize = 1000;

pub(super) struct Registry {
    connection: Connection,
    repository: Repository,
    login: Login,
}

/// What one look has learnt, so that it asks nothing twice.
#[derive(Default)]
struct Learnt {
    tags: Option<Result<Vec<String>, Setback>>,
    digests: HashMap<String, Option<String>>,
    /// A registry that does not answer one question is not asked the others.
    silence: Option<HttpError>,
}

impl Registry {
    pub fn new(connection: Connection, repository: Repository) -> Self {
        Self { connection, repository, login: Login::default() }
    }

    pub async fn look(self: &Arc<Self>, wants: &[Want]) -> Vec<Result<Lead, Setback>> {
        let (mut leads, mut learnt) = (Vec::new(), Learnt::default());
        for want in wants {
            leads.push(self.lead(want, &mut learnt).await);
        }
        leads
    }

    async fn lead(self: &Arc<Self>, want: &Want, learnt: &mut Learnt) -> Result<Lead, Setback> {
        let lead = |revision: &str, digest: &str| Lead {
            revision: revision.to_owned(),
            evidence: digest.to_owned(),
            way: Way::Manifest { registry: self.clone(), digest: digest.to_owned() },
        };
        if let Some(digest) = want.digest() {
            return Ok(lead(digest, digest));
        }
        if let Some(error) = &learnt.silence {
            return Err(error.clone().into());
        }
        let mut note_silence = |error: HttpError| {
            learnt.silence = Some(error.clone()).filter(|error| !matches!(error, HttpError::Status(_)));
            Setback::Outage(error.to_string())
        };
        let (repository, revision) = (&self.repository, want.revision());
        let missing = || Setback::Missing(format!("{repository} has no {revision:?}; push it or correct the revision"));
        let tag = match want.range() {
            None => revision.to_owned(),
            Some(range) => {
                if learnt.tags.is_none() {
                    learnt.tags = Some(self.tags().await.map_err(&mut note_silence));
                }
                let tags = learnt.tags.clone().unwrap_or(Ok(Vec::new()))?;
                let versions: Vec<String> = tags.iter().map(|tag| as_version(tag)).collect();
                let highest = || range.highest(versions.iter().map(String::as_str).zip(&tags));
                tags.iter().find(|tag| *tag == revision).or_else(highest).ok_or_else(missing)?.clone()
            }
        };
        if !learnt.digests.contains_key(&tag) {
            learnt.digests.insert(tag.clone(), self.resolve(&tag).await.map_err(&mut note_silence)?);
        }
        let digest = learnt.digests.get(&tag).cloned().flatten().ok_or_else(missing)?;
        Ok(if matches!(want, Want::Chart { .. }) { lead(&as_version(&tag), &digest) } else { lead(&digest, &digest) })
    }

    /// Logs in, and asks for nothing.
    pub async fn greet(&self) -> Result<(), HttpError> {
        let _visit = self.connection.shared.visit(&self.repository.api).await;
        self.send(Request::get(self.url("/v2/")?)).await?.success().map(drop)
    }

    pub async fn tags(&self) -> Result<Vec<String>, HttpError> {
        #[derive(Deserialize)]
        struct Page {
            tags: Option<Vec<String>>,
        }
        let _visit = self.connection.shared.visit(&self.repository.api).await;
        let (mut tags, mut room, mut url) = (Vec::new(), MAX_TAG_LIST_BYTES, self.url("tags/list")?);
        for page in 0..MAX_PAGES {
            let response = self.send(Request::get(url)).await?;
            if page == 0 && response.status() == StatusCode::NOT_FOUND {
                return Ok(tags);
            }
            let next = response.headers("link").find_map(next_page).map(|next| response.url().join(next));
            let body = response.success()?.bytes(MAX_TAG_LIST_BYTES).await?;
            room = room.checked_sub(body.len() as u64).ok_or(HttpError::TooLarge(MAX_TAG_LIST_BYTES))?;
            let page: Page = serde_json::from_slice(&body).map_err(|_| HttpError::Malformed)?;
            tags.extend(page.tags.into_iter().flatten());
            let Some(next) = next else { return Ok(tags) };
            url = next.ok().filter(|next| self.is_ours(next)).ok_or(HttpError::BadRedirect)?;
        }
        Err(HttpError::BadRedirect)
    }

    /// The digest that a tag points to. Registries that ration pulls do not count a HEAD request.
    pub async fn resolve(&self, tag: &str) -> Result<Option<String>, HttpError> {
        let tag = tag.replace('+', "_");
        let is_tag = tag.len() <= 128
            && tag.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
            && tag.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
        if !is_tag {
            return Ok(None);
        }
        let _visit = self.connection.shared.visit(&self.repository.api).await;
        let Some(response) = self.manifest(Method::HEAD, &tag).await? else { return Ok(None) };
        if let Some(digest) = response.header("docker-content-digest").filter(|digest| is_digest(digest)) {
            return Ok(Some(digest.to_owned()));
        }
        let Some(response) = self.manifest(Method::GET, &tag).await? else { return Ok(None) };
        Ok(Some(digest_of(&response.bytes(MAX_MANIFEST_BYTES).await?)))
    }

    /// Those of the manifest with this digest or tag. None if there is no such manifest.
    pub async fn annotations(&self, revision: &str) -> Result<Option<BTreeMap<String, String>>, HttpError> {
        #[derive(Deserialize)]
        struct Annotated {
            annotations: Option<BTreeMap<String, String>>,
        }
        let digest = if is_digest(revision) { Some(revision.to_owned()) } else { self.resolve(revision).await? };
        let Some(digest) = digest else { return Ok(None) };
        let _visit = self.connection.shared.visit(&self.repository.api).await;
        let Some(response) = self.manifest(Method::GET, &digest).await? else { return Ok(None) };
        let manifest = response.bytes(MAX_MANIFEST_BYTES).await?;
        let manifest: Annotated = serde_json::from_slice(&manifest).map_err(|_| HttpError::Malformed)?;
        Ok(Some(manifest.annotations.unwrap_or_default()))
    }

    pub async fn pull(&self, digest: &str) -> Result<Arc<Stored>, Setback> {
        let (shared, repository) = (&self.connection.shared, &self.repository);
        let altered = |part| Setback::Outage(format!("the registry sent a {part} that does not have its digest"));
        let download = async {
            let _visit = shared.visit(&repository.api).await;
            let missing = || Setback::Missing(format!("{repository} has no {digest}; push it or correct the revision"));
            let response = self.manifest(Method::GET, digest).await?.ok_or_else(missing)?;
            let manifest = response.bytes(MAX_MANIFEST_BYTES).await?;
            if digest_of(&manifest) != digest {
                return Err(altered("manifest"));
            }
            let (layer, packing) = manifest::content_layer(&manifest).map_err(Setback::Unusable)?;
            let response = self.send(Request::get(self.url(&format!("blobs/{layer}"))?)).await?.success()?;
            let download = shared.store.download(response, MAX_ARCHIVE_BYTES).await?;
            if download.digest == layer { Ok((download, packing)) } else { Err(altered("layer")) }
        };
        shared.store.obtain(self.connection.key, digest, download).await
    }

    async fn manifest(&self, method: Method, reference: &str) -> Result<Option<Response>, HttpError> {
        let request = Request::new(method, self.url(&format!("manifests/{reference}"))?);
        let response = self.send(request.header("accept", manifest::ACCEPTED)).await?;
        if response.status() == StatusCode::NOT_FOUND { Ok(None) } else { response.success().map(Some) }
    }

    async fn send(&self, request: Request) -> Result<Response, HttpError> {
        let visit = Visit::to_registry(&self.repository, &request);
        visit.answered(self.login.send(&self.connection, &self.repository, request).await)
    }

    fn url(&self, path: &str) -> Result<Url, HttpError> {
        self.repository.api.join(path).map_err(|_| HttpError::Malformed)
    }

    fn is_ours(&self, url: &Url) -> bool {
        http::is_same_server(&self.repository.api, url)
    }
}

/// A tag cannot hold a `+`, so Helm writes `_`.
fn as_version(tag: &str) -> String {
    tag.replace('_', "+")
}

fn digest_of(content: &[u8]) -> String {
    format!("sha256:{}", Digest::of(content))
}

/// From a header such as `</v2/a/tags/list?last=b>; rel="next"`.
fn next_page(links: &str) -> Option<&str> {
    let mut links = links.split('<').filter_map(|link| link.split_once('>'));
    links.find(|(_, parameters)| parameters.contains("next")).map(|(url, _)| url)
}
