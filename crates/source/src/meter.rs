//! Counts the requests to repositories and registries, and remembers when commits were first seen.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Instant;

use headway_metrics::{self as metrics, Family, without_credentials};
use parking_lot::Mutex;

use crate::http::{HttpError, Method, Request, Response, StatusCode};
use crate::{CommitId, Remote};

const REMEMBERED_COMMITS: usize = 4096;

/// A request that is under way.
pub(crate) struct Visit {
    repository: String,
    kind: &'static str,
    failures: &'static Family,
    began: Instant,
}

impl Visit {
    fn new(url: &str, kind: &'static str, failures: &'static Family) -> Self {
        Self { repository: without_credentials(url), kind, failures, began: Instant::now() }
    }

    pub fn listing(remote: &Remote) -> Self {
        Self::new(remote.url(), "ls-remote", &metrics::GIT_LISTING_FAILURES)
    }

    pub fn fetch(remote: &Remote) -> Self {
        Self::new(remote.url(), "fetch", &metrics::GIT_FETCH_FAILURES)
    }

    pub fn to_registry(repository: &impl ToString, request: &Request) -> Self {
        let (method, path) = request.method_and_path();
        let (kind, failures) = match path.rsplit('/').nth(1) {
            Some("tags") => ("get-tags", &metrics::OCI_TAG_FAILURES),
            Some("manifests") if *method == Method::HEAD => ("resolve-revision", &metrics::OCI_RESOLVE_FAILURES),
            Some("manifests") => ("digest-metadata", &metrics::OCI_MANIFEST_FAILURES),
            Some("blobs") => ("extract", &metrics::OCI_EXTRACT_FAILURES),
            _ => ("test-repo", &metrics::OCI_TEST_FAILURES),
        };
        Self::new(&repository.to_string(), kind, failures)
    }

    pub fn ended<T, E>(self, result: Result<T, E>) -> Result<T, E> {
        self.count(&metrics::GIT_REQUESTS, &metrics::GIT_DURATIONS, result.is_err());
        result
    }

    /// That there is no such tag is an answer too.
    pub fn answered(self, result: Result<Response, HttpError>) -> Result<Response, HttpError> {
        let is_answer =
            result.as_ref().is_ok_and(|it| it.status().is_success() || it.status() == StatusCode::NOT_FOUND);
        self.count(&metrics::OCI_REQUESTS, &metrics::OCI_DURATIONS, !is_answer);
        result
    }

    fn count(&self, requests: &Family, durations: &Family, has_failed: bool) {
        let repository = self.repository.as_str();
        requests.count(&[repository, self.kind]);
        durations.observe(&[repository, self.kind], self.began.elapsed());
        self.failures.count_if(&[repository], has_failed);
    }
}

struct Sighting {
    /// A hash of the repository and the ref.
    place: u64,
    commit: CommitId,
    at: Instant,
}

/// The newest is first.
static SIGHTINGS: Mutex<VecDeque<Sighting>> = Mutex::new(VecDeque::new());

/// Notes that a listing shows a ref at another commit than its pin. Until a fetch succeeds, every listing does.
pub(crate) fn note_moved(remote: &Remote, revision: &impl Hash, commit: CommitId) {
    let mut hasher = DefaultHasher::new();
    (remote.key(), revision).hash(&mut hasher);
    let (place, mut sightings) = (hasher.finish(), SIGHTINGS.lock());
    if sightings.iter().find(|it| it.place == place).is_none_or(|last| last.commit != commit) {
        sightings.truncate(REMEMBERED_COMMITS - 1);
        sightings.push_front(Sighting { place, commit, at: Instant::now() });
    }
}

/// When this process last saw a ref move to the commit. None for one that was there when it first looked.
pub fn arrival_of(commit: &str) -> Option<Instant> {
    let commit = CommitId::parse(commit)?;
    SIGHTINGS.lock().iter().find(|it| it.commit == commit).map(|it| it.at)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_to_a_registry_has_argo_cds_name() {
        for (method, path, expected) in [
            (Method::GET, "/v2/", "test-repo"),
            (Method::GET, "/v2/blobs/tags/list?last=b", "get-tags"),
            (Method::HEAD, "/v2/tags/manifests/1.0", "resolve-revision"),
            (Method::GET, "/v2/web/manifests/sha256:00", "digest-metadata"),
            (Method::GET, "/v2/web/blobs/sha256:00", "extract"),
        ] {
            let request = Request::new(method, format!("http://127.0.0.1{path}").parse().unwrap());
            assert_eq!(Visit::to_registry(&"oci://127.0.0.1/web", &request).kind, expected);
        }
    }

    #[test]
    fn a_commit_arrives_once_on_each_ref() {
        let (remote, id) = (Remote::new("file:///sightings", &Default::default()).unwrap(), "5".repeat(40));
        let commit = CommitId::parse(&id).unwrap();
        assert_eq!(arrival_of(&id), None);
        note_moved(&remote, &"staging", commit);
        let first = arrival_of(&id).unwrap();
        note_moved(&remote, &"staging", commit);
        assert_eq!(arrival_of(&id), Some(first));
        let promoted = Instant::now();
        note_moved(&remote, &"prod", commit);
        assert!(arrival_of(&id) >= Some(promoted));
    }
}
