//! Calls a sidecar. Each call has a connection of its own, so a restart leaves nothing to repair.

use std::path::PathBuf;
use std::time::Duration;

use futures::{Stream, StreamExt, stream};
use headway_model::Manifest;
use tonic::client::Grpc;
use tonic::codegen::http::uri::PathAndQuery;
use tonic::transport::Endpoint;
use tonic::{Code, Request, Status};
use tonic_prost::ProstCodec;

use super::output;
use super::protocol::{self, Chunk, Generated, Header, Piece, Traits, Upload, Variable, Verdict};
use super::runner::{Task, blocking};

const CHUNK_BYTES: usize = 256 << 10;
const MAX_MESSAGE_CHARS: usize = 5000;
/// A failure's message travels in a header, and Argo CD's server puts all of the command's standard error there.
const MAX_HEADER_BYTES: u32 = 4 << 20;
const SCRATCH_MARK: &str = "/_cmp_server/";

#[derive(Clone)]
pub(super) struct Sidecar {
    pub socket: PathBuf,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum CallError {
    /// The sidecar did not answer.
    Silent(String),
    /// It answered that the plugin failed.
    Failed(String),
}

impl Sidecar {
    pub async fn check(&self, time: Duration) -> Result<Traits, CallError> {
        self.call(protocol::CHECK, stream::iter([()]), time).await
    }

    pub async fn matches(&self, task: &Task, time: Duration) -> Result<bool, CallError> {
        match self.call::<_, Verdict>(protocol::MATCH, upload(task), time).await {
            Err(CallError::Failed(message)) if means_no_match(&message) => Ok(false),
            answer => answer.map(|verdict| verdict.matches),
        }
    }

    pub async fn generate(&self, task: &Task, time: Duration) -> Result<Vec<Manifest>, CallError> {
        let Generated { manifests } = self.call(protocol::GENERATE, upload(task), time).await?;
        let read = move || manifests.iter().map(|it| output::read(it.as_bytes())).collect::<Result<Vec<_>, _>>();
        let read = tokio::task::spawn_blocking(read).await.unwrap_or_else(|error| Err(error.to_string()));
        Ok(read.map_err(CallError::Failed)?.into_iter().flatten().collect())
    }

    pub async fn call<In, Out>(
        &self,
        path: &'static str,
        messages: impl Stream<Item = In> + Send + 'static,
        time: Duration,
    ) -> Result<Out, CallError>
    where
        In: prost::Message + 'static,
        Out: prost::Message + Default + 'static,
    {
        let refused = |_| CallError::Silent("nothing listens on its socket".to_owned());
        let call = async {
            let endpoint = Endpoint::from_shared(format!("unix://{}", self.socket.display())).map_err(refused)?;
            let channel = endpoint.http2_max_header_list_size(MAX_HEADER_BYTES).connect().await.map_err(refused)?;
            let mut client = Grpc::new(channel).max_decoding_message_size(protocol::MAX_ANSWER_BYTES);
            client.ready().await.map_err(refused)?;
            let (request, path) = (Request::new(messages), PathAndQuery::from_static(path));
            client.client_streaming(request, path, ProstCodec::default()).await.map_err(explain)
        };
        // Hanging up is what tells the sidecar to end the command.
        match tokio::time::timeout(time, call).await {
            Ok(answer) => answer.map(tonic::Response::into_inner),
            Err(_) => Err(CallError::Silent(format!("its sidecar did not answer within {time:?}"))),
        }
    }
}

pub(super) fn upload(task: &Task) -> impl Stream<Item = Upload> + Send + 'static {
    let header = Header {
        name: task.folder.rsplit('/').next().unwrap_or_default().to_owned(),
        folder: task.folder.clone(),
        checksum: task.archive.checksum.clone(),
        size: task.archive.size.try_into().unwrap_or(i64::MAX),
        environment: task.environment.iter().cloned().map(|(name, value)| Variable { name, value }).collect(),
    };
    // A failed read ends the stream early, and the sidecar then refuses the checksum.
    let chunks = stream::unfold((task.archive.clone(), 0), |(archive, offset)| async move {
        let (reader, mut bytes) = (archive.clone(), vec![0; CHUNK_BYTES]);
        let read = blocking(move || reader.read_at(&mut bytes, offset).map(|length| bytes[..length].to_vec()));
        let bytes = read.await.ok().filter(|bytes| !bytes.is_empty())?;
        let offset = offset + bytes.len() as u64;
        Some((Piece::Chunk(Chunk { bytes }), (archive, offset)))
    });
    stream::iter([Piece::Header(header)]).chain(chunks).map(|piece| Upload { piece: Some(piece) })
}

fn explain(status: Status) -> CallError {
    // A status that the sidecar sent has no source.
    if std::error::Error::source(&status).is_some() || matches!(status.code(), Code::Unavailable | Code::Cancelled) {
        return CallError::Silent("its sidecar hung up".to_owned());
    }
    let message = without_scratch_paths(status.message());
    match message.char_indices().rev().nth(MAX_MESSAGE_CHARS) {
        Some((start, _)) => CallError::Failed(format!("...{}", &message[start..])),
        None => CallError::Failed(message),
    }
}

/// Argo CD's server reports these two ways of finding nothing as errors, and its client takes them for a no.
fn means_no_match(message: &str) -> bool {
    (message.contains("error running find command") && message.contains("` failed exit status "))
        || (message.contains("error finding glob match") && message.ends_with("file does not exist"))
}

/// Argo CD's server works in `<folder>/_cmp_server/<random name>`.
fn without_scratch_paths(mut message: &str) -> String {
    let in_name = |character: char| character.is_alphanumeric() || matches!(character, '-' | '_');
    let mut clean = String::new();
    while let Some((before, after)) = message.split_once(SCRATCH_MARK) {
        clean += before.trim_end_matches(|character| in_name(character) || matches!(character, '/' | '.'));
        let rest = after.trim_start_matches(in_name);
        message = rest.strip_prefix('/').unwrap_or_else(|| {
            clean.push('.');
            rest
        });
    }
    clean + message
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sidecars_scratch_folder_is_left_out_of_its_messages() {
        let message = "open /tmp/_cmp_server/0f-3a/web/a.yaml: denied, in '/var/x.d/_cmp_server/0f-3a'";
        assert_eq!(without_scratch_paths(message), "open web/a.yaml: denied, in '.'");
    }

    #[test]
    fn a_discovery_command_that_exits_says_no_but_one_that_is_killed_says_nothing() {
        let message = |ending| format!("match repository error: error running find command: `sh -c x` failed {ending}");
        assert!(means_no_match(&message("exit status 1")));
        assert!(!means_no_match(&message("signal: killed")));
    }
}
