//! The API server's record of what each [`User`](crate::User) asked of it.

use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::Path;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Error, Result, user};

pub(crate) const LOG: &str = "audit.log";

pub(crate) fn policy() -> Value {
    let writes = ["create", "update", "patch", "delete"];
    let workloads = json!([
        {"group": "apps", "resources": ["deployments/status"]},
        {"group": "batch", "resources": ["jobs/status"]},
    ]);
    json!({
        "apiVersion": "audit.k8s.io/v1",
        "kind": "Policy",
        "omitStages": ["RequestReceived"],
        "omitManagedFields": true,
        "rules": [
            {"level": "RequestResponse", "verbs": writes, "userGroups": [user::group(user::RECORDED)]},
            {"level": "RequestResponse", "verbs": writes, "resources": workloads},
            {"level": "Metadata", "userGroups": ["system:serviceaccounts"]},
            {"level": "None"},
        ],
    })
}

/// A moment to ask about later.
#[derive(Clone, Copy, Debug)]
pub struct AuditMark {
    offset: u64,
    /// A request is logged just after its answer, so the offset alone could let an earlier one through.
    time: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AuditedRequest {
    /// As in RBAC: `get`, `list`, `watch`, `create`, `patch` and so on.
    pub verb: String,
    pub uri: String,
    /// The plural, such as `configmaps`. Empty for discovery.
    pub resource: String,
    pub namespace: String,
    pub name: String,
    /// The HTTP status of the answer.
    pub code: u16,
}

/// A write that the server made, with its result.
#[derive(Clone, Debug)]
pub struct RecordedWrite {
    pub request: AuditedRequest,
    /// If not, it is a controller's report on a Deployment or a Job.
    pub is_by_the_user: bool,
    /// Before it took effect, and after whatever led to it.
    pub received: Timestamp,
    /// The object as it was stored. For a deletion it may be a `Status`.
    pub object: Value,
}

impl AuditedRequest {
    pub fn is_dry_run(&self) -> bool {
        self.uri.split_once('?').is_some_and(|(_, query)| query.split('&').any(|pair| pair.starts_with("dryRun=")))
    }

    /// Whether it tried to change something, with or without success. Leases do not count: they never rest.
    pub fn is_write(&self) -> bool {
        let changes = matches!(&*self.verb, "create" | "update" | "patch" | "delete" | "deletecollection");
        changes && !self.is_dry_run() && self.resource != "leases"
    }
}

impl fmt::Display for AuditedRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} ({})", self.verb, self.uri, self.code)
    }
}

impl AuditMark {
    pub(crate) fn now(log: &Path) -> Self {
        Self { offset: log.metadata().map_or(0, |file| file.len()), time: Timestamp::now() }
    }

    pub(crate) fn requests_of(self, username: &str, log: &Path) -> Result<Vec<AuditedRequest>> {
        let is_wanted = |entry: &Entry| entry.user.username == username && !entry.ends_a_watch();
        self.read(log, |entry, _| is_wanted(&entry).then(|| entry.into()))
    }

    pub(crate) fn history_of(self, username: &str, log: &Path) -> Result<Vec<RecordedWrite>> {
        let mut writes = self.read(log, |entry, line| {
            let (is_by_the_user, received) = (entry.user.username == username, entry.received);
            let is_a_report = entry.object_ref.subresource == "status";
            let request = AuditedRequest::from(entry);
            if !((is_by_the_user || is_a_report) && request.is_write() && request.code < 300) {
                return None;
            }
            let object = serde_json::from_slice::<Value>(line).ok()?.get_mut("responseObject")?.take();
            Some(RecordedWrite { request, is_by_the_user, received, object })
        })?;
        writes.sort_by_key(|write| write.received);
        Ok(writes)
    }

    fn read<T>(self, log: &Path, pick: impl Fn(Entry, &[u8]) -> Option<T>) -> Result<Vec<T>> {
        let read = || -> io::Result<_> {
            let mut file = File::open(log)?;
            file.seek(SeekFrom::Start(self.offset))?;
            let mut picked = Vec::new();
            for line in BufReader::new(file).split(b'\n') {
                let line = line?;
                // The first and the last line may be partial.
                let entry = serde_json::from_slice::<Entry>(&line).ok().filter(|entry| entry.received >= self.time);
                picked.extend(entry.and_then(|entry| pick(entry, &line)));
            }
            Ok(picked)
        };
        read().map_err(Error::file("read", log))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    stage: String,
    verb: String,
    #[serde(rename = "requestURI")]
    uri: String,
    #[serde(rename = "requestReceivedTimestamp")]
    received: Timestamp,
    user: Identity,
    #[serde(default)]
    object_ref: Target,
    #[serde(default)]
    response_status: Answer,
}

#[derive(Deserialize)]
struct Identity {
    username: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Target {
    resource: String,
    subresource: String,
    namespace: String,
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Answer {
    code: u16,
}

impl Entry {
    /// A watch is logged when it starts, too.
    fn ends_a_watch(&self) -> bool {
        self.verb == "watch" && self.stage == "ResponseComplete"
    }
}

impl From<Entry> for AuditedRequest {
    fn from(entry: Entry) -> Self {
        let Target { resource, namespace, name, .. } = entry.object_ref;
        Self { verb: entry.verb, uri: entry.uri, resource, namespace, name, code: entry.response_status.code }
    }
}
