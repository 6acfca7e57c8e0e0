//! The logs of an Application's Pods. They are read from the cluster only as fast as the caller reads them.

use bytes::{Buf, Bytes};
use futures::stream::{self, BoxStream};
use futures::{Stream, StreamExt};
use headway_cluster::{Api, ApiError, Path};
use headway_model::Time;
use headway_plan::tree::Reference;
use jiff::Timestamp;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::access::{Named, policy_object};
use crate::api::{Call, Code, Items, Result, whole_number};
use crate::auth::Resource;

/// A longer line comes in several entries.
const MAX_LINE_BYTES: usize = 256 << 10;

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Query {
    #[serde(flatten)]
    app: Named,
    group: String,
    kind: String,
    namespace: String,
    resource_name: String,
    pod_name: String,
    container: String,
    since_seconds: i64,
    #[serde(deserialize_with = "text_or_seconds")]
    since_time: SinceTime,
    tail_lines: i64,
    follow: bool,
    previous: bool,
    until_time: String,
    filter: String,
    match_case: bool,
}

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default)]
struct SinceTime {
    seconds: i64,
}

/// A URL has `sinceTime.seconds`, and a message of gRPC has a time as Kubernetes writes it.
fn text_or_seconds<'de, D: Deserializer<'de>>(from: D) -> std::result::Result<SinceTime, D::Error> {
    let seconds = match Value::deserialize(from)? {
        Value::String(text) => text.parse().ok().map(Timestamp::as_second),
        Value::Null => Some(0),
        Value::Object(parts) => parts.get("seconds").map_or(Some(0), |it| whole_number(it).ok()),
        _ => None,
    };
    seconds.map(|seconds| SinceTime { seconds }).ok_or_else(|| D::Error::custom("another value, expected a time"))
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Entry {
    content: String,
    time_stamp: Time,
    time_stamp_str: String,
    pod_name: String,
    last: bool,
}

impl Entry {
    fn new(pod: &str, at: Timestamp, content: String) -> Self {
        Self { content, time_stamp: Time(at), time_stamp_str: at.to_string(), pod_name: pod.to_owned(), last: false }
    }
}

impl Query {
    fn selects(&self, object: &Reference) -> bool {
        let fits = |wanted: &str, part: &str| wanted.is_empty() || wanted == part;
        let is_named = match self.pod_name.as_str() {
            "" => {
                fits(&self.group, &object.group)
                    && fits(&self.kind, &object.kind)
                    && fits(&self.resource_name, &object.name)
            }
            pod => object.is("", "Pod") && object.name == pod,
        };
        is_named && fits(&self.namespace, &object.namespace)
    }

    fn path(&self, pod: &Reference) -> Path {
        let positive = |number: i64| (number > 0).then(|| number.to_string());
        let since_time = Timestamp::from_second(self.since_time.seconds).ok().filter(|_| self.since_time.seconds > 0);
        let parameters = [
            ("timestamps", Some(true.to_string())),
            ("follow", Some(self.follow.to_string())),
            ("previous", Some(self.previous.to_string())),
            ("container", Some(self.container.clone()).filter(|name| !name.is_empty())),
            ("sinceSeconds", positive(self.since_seconds)),
            ("sinceTime", since_time.map(|time| time.to_string())),
            ("tailLines", positive(self.tail_lines)),
        ];
        let path = Path::collection("", "v1", &pod.namespace, "pods").join(&pod.name).join("log");
        parameters
            .into_iter()
            .fold(path, |path, (name, value)| value.iter().fold(path, |path, it| path.query(name, it)))
    }

    /// A filter that begins with `!` keeps the other lines.
    fn keeps(&self) -> impl Fn(&str) -> bool + use<> {
        let (is_inverse, text) = self.filter.strip_prefix('!').map_or((false, &*self.filter), |text| (true, text));
        let (exact, lower) = (self.match_case.then(|| text.to_owned()), text.to_lowercase());
        move |line| {
            let has_it = || exact.as_ref().map_or_else(|| line.to_lowercase().contains(&lower), |it| line.contains(it));
            lower.is_empty() || has_it() != is_inverse
        }
    }
}

pub(super) async fn logs(call: Call, query: Query) -> Result<Items<Entry>> {
    let app = query.app.find(&call, "get").await?;
    let object = policy_object(&call, &app);
    call.require(Resource::Logs, "get", &object)?;
    let malformed = |_| Code::InvalidArgument.error("`untilTime` is not a time such as 2030-01-31T12:00:00Z");
    let until = match query.until_time.as_str() {
        "" => Timestamp::MAX,
        text => text.parse().map_err(malformed)?,
    };
    let inspection = call.api.controller.inspect(&app).await?;
    let (tree, api) = (inspection.tree().await?, inspection.api()?);
    let (pods, most) =
        (tree.pods_below(|it| query.selects(it)), call.api.controller.settings().application_api.max_pod_logs);
    if pods.len() > most {
        return Err(Code::InvalidArgument.error(format!(
            "max pods to view logs are reached: {} match, and `server.maxPodLogsToRender` is {most}; name fewer",
            pods.len()
        )));
    }
    let each: Vec<_> =
        pods.iter().map(|pod| open(api.clone(), query.path(&pod.id), pod.id.name.clone(), until)).collect();
    // A quiet Pod must not hold back the others.
    let entries = if query.follow { stream::select_all(each).boxed() } else { in_order(each).boxed() };
    let keeps = query.keeps();
    let end = stream::once(async { Entry { last: true, ..Entry::new("", Timestamp::now(), String::new()) } });
    let entries = entries.filter(move |entry| std::future::ready(keeps(&entry.content))).chain(end);
    let permitted = stream::unfold(Some((entries.boxed(), inspection, call, object)), |state| async {
        let (mut entries, inspection, call, object) = state?;
        let entry = entries.next().await?;
        let may_read = |resource| call.require(resource, "get", &object);
        let entry = may_read(Resource::Applications).and(may_read(Resource::Logs)).and(Ok(entry));
        // The inspection holds the connection to the cluster.
        let rest = entry.is_ok().then_some((entries, inspection, call, object));
        Some((entry, rest))
    });
    Ok(permitted.boxed())
}

/// A Pod whose log cannot be read says why in its place, so that the others still come.
fn open(api: Api, path: Path, pod: String, until: Timestamp) -> BoxStream<'static, Entry> {
    let chunks =
        stream::once(
            async move { api.download(&path).await.unwrap_or_else(|error| stream::iter([Err(error)]).boxed()) },
        );
    let lines = Lines { chunks: chunks.flatten().boxed(), rest: Bytes::new(), has_ended: false, pod, at: None };
    let entries = stream::unfold(lines, |mut lines| async { Some((lines.next().await?, lines)) });
    entries.take_while(move |entry| std::future::ready(entry.time_stamp.0 <= until)).boxed()
}

struct Lines {
    chunks: BoxStream<'static, std::result::Result<Bytes, ApiError>>,
    rest: Bytes,
    has_ended: bool,
    pod: String,
    /// The time of the last line, which also serves for the later pieces of a long one.
    at: Option<Timestamp>,
}

impl Lines {
    async fn next(&mut self) -> Option<Entry> {
        let mut line = Vec::new();
        while !self.has_ended && !line.ends_with(b"\n") && line.len() < MAX_LINE_BYTES {
            if self.rest.is_empty() {
                match self.chunks.next().await {
                    Some(Ok(chunk)) => self.rest = chunk,
                    Some(Err(error)) => (self.has_ended, line) = (true, error.to_string().into_bytes()),
                    None => self.has_ended = true,
                }
            }
            let length = self.rest.iter().position(|byte| *byte == b'\n').map_or(self.rest.len(), |end| end + 1);
            line.extend_from_slice(&self.rest.copy_to_bytes(length.min(MAX_LINE_BYTES.saturating_sub(line.len()))));
        }
        let text = String::from_utf8_lossy(Some(&line).filter(|line| !line.is_empty())?);
        let text = text.trim_end_matches(['\r', '\n']);
        let stamped = text.split_once(' ').and_then(|(time, content)| Some((time.parse().ok()?, content)));
        let (at, content) = stamped.unwrap_or_else(|| (self.at.unwrap_or_else(Timestamp::now), text));
        self.at = Some(at);
        Some(Entry::new(&self.pod, at, content.to_owned()))
    }
}

/// Merges logs that end, oldest line first.
fn in_order(logs: Vec<BoxStream<'static, Entry>>) -> impl Stream<Item = Entry> {
    let heads: Vec<_> = logs.into_iter().map(|log| (None::<Entry>, log.fuse())).collect();
    stream::unfold(heads, |mut heads| async {
        for (head, log) in &mut heads {
            if head.is_none() {
                *head = log.next().await;
            }
        }
        heads.retain(|(head, _)| head.is_some());
        let oldest = heads.iter_mut().min_by_key(|(head, _)| head.as_ref().map(|entry| entry.time_stamp.0))?;
        Some((oldest.0.take()?, heads))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn lines_are_joined_across_chunks_and_cut_at_a_length() {
        let long = format!("2030-01-01T00:00:02Z {}", "x".repeat(MAX_LINE_BYTES));
        let chunks = ["2030-01-01T00:00:01.5Z fi".to_owned(), "rst\r\n".to_owned(), long].map(|it| Ok(Bytes::from(it)));
        let mut lines = Lines {
            chunks: stream::iter(chunks).boxed(),
            rest: Bytes::new(),
            has_ended: false,
            pod: "a".into(),
            at: None,
        };
        let mut seen = Vec::new();
        while let Some(entry) = lines.next().await {
            seen.push(format!("{} {:.5} {}", entry.time_stamp_str, entry.content, entry.content.len()));
        }
        let most = format!("2030-01-01T00:00:02Z xxxxx {}", MAX_LINE_BYTES - 21);
        assert_eq!(seen, ["2030-01-01T00:00:01.5Z first 5", &most, "2030-01-01T00:00:02Z xxxxx 21"]);
    }
}
