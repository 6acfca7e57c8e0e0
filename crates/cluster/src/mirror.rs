//! Lists a collection in pages, then watches it, for ever.
//!
//! Objects are handed on as raw JSON, so that those of no interest are never parsed in full, and with the
//! resource version that the stream has reached, which the caches need to order our own writes against it.

use std::convert::Infallible;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::BodyExt;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::time::{Instant, sleep, timeout};

use crate::api::JSON;
use crate::{Api, ApiError, Path, ResourceVersion};

/// These bound the memory that a list takes, whatever the number and the size of the objects.
const PAGE_SIZE: usize = 250;
const PAGE_BYTES: usize = 4 << 20;
const WATCH_SECONDS: std::ops::Range<u32> = 1200..1800;
const MAX_EVENT_BYTES: usize = 64 << 20;
const FIRST_RETRY: Duration = Duration::from_millis(250);
const LAST_RETRY: Duration = Duration::from_secs(10);
/// A watch that stays open for so long has worked, however it ends.
const WORKING: Duration = Duration::from_secs(1);
/// This many failures in a row that may pass are over within a second, and nobody is told of them.
const ROUTINE_FAILURES: u32 = 2;
/// They take 8 s. Where only watches are refused, lists then keep the mirror going.
const REFUSALS_BEFORE_A_LIST: u32 = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    Whole,
    MetadataOnly,
}

impl Detail {
    fn accept(self, shape: &str) -> String {
        match self {
            Self::Whole => JSON.to_owned(),
            Self::MetadataOnly => format!("{JSON};as={shape};g=meta.k8s.io;v=v1,{JSON}"),
        }
    }
}

pub(crate) enum Change<'a> {
    /// A list begins, of the collection as it was at this version.
    ListBegan(ResourceVersion),
    Listed(&'a RawValue),
    /// What was not listed since `ListBegan` is gone.
    ListEnded,
    Put(&'a RawValue),
    Deleted(&'a RawValue),
    /// The mirror is behind until the next `ListEnded` or `Resumed`.
    Failed(&'a ApiError),
    Resumed,
}

/// Takes the changes. An error makes it a failure of the mirror.
pub(crate) trait Sink: FnMut(Change<'_>) -> Result<(), ApiError> {}
impl<F: FnMut(Change<'_>) -> Result<(), ApiError>> Sink for F {}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Position {
    resource_version: String,
    r#continue: String,
}

pub(crate) async fn mirror(api: &Api, path: &Path, detail: Detail, mut sink: impl Sink) -> Infallible {
    let mut reached: Option<String> = None;
    let mut pause = FIRST_RETRY;
    let mut failures = 0;
    loop {
        let mut opened = None;
        let result = match &mut reached {
            None => list(api, path, detail, &mut sink).await.map(|version| reached = Some(version)),
            Some(version) => watch(api, path, detail, version, &mut opened, &mut sink).await,
        };
        let was_list = reached.is_none();
        if opened.is_some_and(|opened| opened.elapsed() >= WORKING) {
            (pause, failures) = (FIRST_RETRY, 0);
        }
        if result == Err(ApiError::Lost) {
            // A new list, since a resumed watch would pass for current before it has caught up.
            (reached, pause, failures) = (None, FIRST_RETRY, 0);
            let _ = sink(Change::Failed(&ApiError::Lost));
            api.link().reaches(true).await;
        } else if let Err(error) = result {
            // A list is the last thing that an overloaded server needs. But a 429 that has outlasted its retries is
            // also the answer of a watch cache that cannot start, and only a list says why.
            let is_overloaded = matches!(error.code(), Some(502 | 503)) && failures < REFUSALS_BEFORE_A_LIST;
            if !error.is_in_transit() && !is_overloaded {
                reached = None;
            }
            failures += 1;
            let unreported = match error.code() {
                // It has lasted for many seconds already.
                Some(429) => 0,
                code if error.may_pass() || code == Some(410) => ROUTINE_FAILURES,
                _ => u32::from(!was_list),
            };
            if failures > unreported {
                let _ = sink(Change::Failed(&error));
            }
            sleep(pause.mul_f64(0.75 + fastrand::f64() / 2.0)).await;
            pause = (pause * 2).min(LAST_RETRY);
        }
    }
}

/// Lists once, and returns the version from which to watch.
pub(crate) async fn list(api: &Api, path: &Path, detail: Detail, sink: &mut impl Sink) -> Result<String, ApiError> {
    #[derive(Deserialize)]
    struct Page<'a> {
        metadata: Position,
        #[serde(borrow)]
        items: Option<Vec<&'a RawValue>>,
    }
    let accept = detail.accept("PartialObjectMetadataList");
    let (mut rest, mut size) = (path.clone(), PAGE_SIZE);
    loop {
        let body = read_page(api, &rest, &accept, &mut size).await?;
        let page: Page<'_> = serde_json::from_slice(&body)?;
        if rest == *path {
            sink(Change::ListBegan(ResourceVersion::parse(&page.metadata.resource_version)))?;
        }
        page.items.into_iter().flatten().try_for_each(|item| sink(Change::Listed(item)))?;
        if page.metadata.r#continue.is_empty() {
            sink(Change::ListEnded)?;
            return Ok(page.metadata.resource_version);
        }
        rest = path.clone().query("continue", &page.metadata.r#continue);
    }
}

/// Asks for fewer objects until the reply fits, and leaves in `size` how many to ask for next.
async fn read_page(api: &Api, rest: &Path, accept: &str, size: &mut usize) -> Result<Bytes, ApiError> {
    let body = loop {
        let page = rest.clone().query("limit", &size.to_string());
        if *size == 1 {
            break api.get_as(&page, accept).await?.body;
        }
        match api.get_within(&page, accept, PAGE_BYTES).await? {
            Some(body) => break body,
            None => *size = size.div_ceil(4),
        }
    };
    if body.len() < PAGE_BYTES / 3 {
        *size = (*size * 2).min(PAGE_SIZE);
    }
    Ok(body)
}

/// Follows one watch request to its end, moving `version` along.
async fn watch(
    api: &Api,
    path: &Path,
    detail: Detail,
    version: &mut String,
    opened: &mut Option<Instant>,
    sink: &mut impl Sink,
) -> Result<(), ApiError> {
    let request = path
        .clone()
        .query("watch", "true")
        .query("allowWatchBookmarks", "true")
        .query("timeoutSeconds", &fastrand::u32(WATCH_SECONDS).to_string())
        .query("resourceVersion", version);
    let mut gate = api.link().is_open.subscribe();
    let (mut echo, silence) = (api.link().echoes.listen(path), *api.link().watch_silence.lock());
    let mut body = api.stream(&request, &detail.accept("PartialObjectMetadata")).await?;
    let opened = *opened.insert(Instant::now());
    sink(Change::Resumed)?;
    let mut line = Vec::new();
    loop {
        let frame = tokio::select! {
            frame = timeout(silence, body.frame()) => frame,
            () = echo.misses_a_write(Instant::now()) => return Ok(()),
            _ = gate.changed() => return Ok(()),
        };
        let Ok(Some(frame)) = frame else { break };
        let Ok(data) = frame.map_err(|error| ApiError::unreachable(&error))?.into_data() else { continue };
        for piece in data.split_inclusive(|&byte| byte == b'\n') {
            line.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                deliver(&std::mem::take(&mut line), version, sink)?;
            }
        }
        if line.len() > MAX_EVENT_BYTES {
            return Err(ApiError::Unreadable(format!("a watch event is over {} MiB", MAX_EVENT_BYTES >> 20)));
        }
    }
    // A server that ends every watch at once must not be asked in a tight loop.
    sleep(FIRST_RETRY.saturating_sub(opened.elapsed())).await;
    Ok(())
}

fn deliver(line: &[u8], version: &mut String, sink: &mut impl Sink) -> Result<(), ApiError> {
    #[derive(Deserialize)]
    struct Event<'a> {
        r#type: &'a str,
        #[serde(borrow)]
        object: &'a RawValue,
    }
    #[derive(Deserialize)]
    struct Versioned {
        metadata: Position,
    }
    let Event { r#type, object } = serde_json::from_slice(line)?;
    match r#type {
        "ERROR" => return Err(ApiError::from_status(500, object.get().as_bytes())),
        "ADDED" | "MODIFIED" => sink(Change::Put(object))?,
        "DELETED" => sink(Change::Deleted(object))?,
        _ => {}
    }
    *version = serde_json::from_str::<Versioned>(object.get())?.metadata.resource_version;
    Ok(())
}
