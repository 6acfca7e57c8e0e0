//! A sidecar's server: one plugin behind a socket.

use std::convert::Infallible;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures::future::BoxFuture;
use futures::stream;
use tokio::net::UnixListener;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tonic::body::Body;
use tonic::codegen::{Service, http};
use tonic::server::Grpc;
use tonic::{Request, Response, Status, Streaming};
use tonic_prost::ProstCodec;

use super::archive::Spool;
use super::definition::{Definition, InvalidDefinition};
use super::protocol::{self, Announcements, Generated, Piece, Upload, Verdict};
use super::runner::{Runner, Task, blocking};

const MAX_CALLS: usize = 64;
const UPLOAD_SILENCE: Duration = Duration::from_secs(60);
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

pub struct Server {
    /// The `plugin.yaml`.
    pub file: PathBuf,
    pub socket_dir: PathBuf,
    /// The server empties and uses a folder of its own within this one.
    pub work_dir: PathBuf,
    /// For each command.
    pub timeout: Duration,
}

#[derive(Debug, thiserror::Error)]
pub enum ServerError {
    #[error(transparent)]
    Definition(#[from] InvalidDefinition),
    #[error("cannot use {path:?}: {cause}; mount a writable volume there")]
    Path { path: PathBuf, cause: io::Error },
    #[error("the plugin's server failed")]
    Transport(#[from] tonic::transport::Error),
}

impl Server {
    /// Serves until `stop` is cancelled, which also ends the commands under way.
    pub async fn run(self, stop: CancellationToken) -> Result<(), ServerError> {
        let definition = Arc::new(Definition::load(&self.file)?);
        let socket = self.socket_dir.join(format!("{}{}", definition.name, protocol::SOCKET_SUFFIX));
        let scratch = self.work_dir.join("_cmp_server").join(&definition.name);
        // Both are left over after a crash.
        _ = (std::fs::remove_dir_all(&scratch), std::fs::remove_file(&socket));
        for path in [&scratch, &self.socket_dir] {
            std::fs::create_dir_all(path).map_err(|cause| ServerError::Path { path: path.clone(), cause })?;
        }
        let listener =
            UnixListener::bind(&socket).map_err(|cause| ServerError::Path { path: socket.clone(), cause })?;
        tracing::info!(plugin = definition.name, socket = %socket.display(), "serving");

        let connections = stream::unfold(listener, |listener| async {
            loop {
                match listener.accept().await {
                    Ok((connection, _)) => return Some((Ok::<_, Infallible>(connection), listener)),
                    Err(error) => tracing::warn!(%error, "cannot accept a connection"),
                }
                tokio::time::sleep(ACCEPT_PAUSE).await;
            }
        });
        let runner = Runner { definition, scratch, time: self.timeout };
        let routes = Routes(Arc::new(Calls { runner, places: Semaphore::new(MAX_CALLS), stop: stop.clone() }));
        // Not a graceful shutdown, which would wait for every client to hang up.
        let served =
            stop.run_until_cancelled(tonic::transport::Server::builder().serve_with_incoming(routes, connections));
        let served = served.await;
        _ = std::fs::remove_file(&socket);
        Ok(served.unwrap_or(Ok(()))?)
    }
}

struct Calls {
    runner: Runner,
    places: Semaphore,
    stop: CancellationToken,
}

type Uploaded = Request<Streaming<Upload>>;

impl Calls {
    async fn route(&self, request: http::Request<Body>) -> http::Response<Body> {
        let runner = &self.runner;
        match request.uri().path() {
            protocol::CHECK => {
                let check = Handler(|_: Request<()>| std::future::ready(Ok(Response::new(runner.traits()))));
                Grpc::new(ProstCodec::default()).unary(check, request).await
            }
            protocol::MATCH => {
                let discovers = runner.traits().discovers;
                let work = |task| async move { Ok(Verdict { matches: runner.matches(&task).await?, discovers }) };
                self.answer(request, work).await
            }
            protocol::GENERATE => {
                let work = |task| async move {
                    let manifests = runner.generate(&task).await?;
                    Ok(Generated { manifests: manifests.iter().map(|it| it.json().to_owned()).collect() })
                };
                self.answer(request, work).await
            }
            protocol::ANNOUNCE => {
                let work = |task| async move { Ok(Announcements { parameters: runner.announce(&task).await? }) };
                self.answer(request, work).await
            }
            _ => Status::unimplemented("a plugin has no such call").into_http(),
        }
    }

    async fn answer<T, Work>(&self, request: http::Request<Body>, work: impl Fn(Task) -> Work) -> http::Response<Body>
    where
        T: prost::Message + 'static,
        Work: Future<Output = Result<T, String>>,
    {
        let work = &work;
        let handler = Handler(|upload: Uploaded| async move {
            let _place = self.places.acquire().await;
            let answer = work(self.receive(upload.into_inner()).await?).await;
            answer
                .inspect_err(|error| tracing::warn!(error, "a call failed"))
                .map(Response::new)
                .map_err(Status::unknown)
        });
        Grpc::new(ProstCodec::default()).client_streaming(handler, request).await
    }

    async fn receive(&self, mut upload: Streaming<Upload>) -> Result<Task, Status> {
        let Some(Piece::Header(header)) = next_piece(&mut upload).await? else {
            return Err(Status::invalid_argument("the upload does not begin with its header"));
        };
        let no_room =
            |error: io::Error| Status::resource_exhausted(format!("cannot store the files: {}", error.kind()));
        let mut spool = Spool::new(&self.runner.scratch).map_err(no_room)?;
        while let Some(Piece::Chunk(chunk)) = next_piece(&mut upload).await? {
            spool.write_all(&chunk.bytes).map_err(no_room)?;
        }
        let archive = blocking(|| spool.finish()).await.map_err(no_room)?;
        if archive.checksum != header.checksum {
            return Err(Status::data_loss("the files do not match their checksum"));
        }
        let variables = header.environment.into_iter().filter(|variable| !variable.name.is_empty());
        let environment = variables.map(|variable| (variable.name, variable.value)).collect();
        Ok(Task { archive: Arc::new(archive), folder: header.folder, environment })
    }
}

async fn next_piece(upload: &mut Streaming<Upload>) -> Result<Option<Piece>, Status> {
    let message = tokio::time::timeout(UPLOAD_SILENCE, upload.message()).await;
    Ok(message.map_err(|_| Status::deadline_exceeded("the upload has stalled"))??.and_then(|it| it.piece))
}

#[derive(Clone)]
struct Routes(Arc<Calls>);

impl Service<http::Request<Body>> for Routes {
    type Response = http::Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Self::Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        let calls = self.0.clone();
        Box::pin(async move {
            let response = calls.stop.run_until_cancelled(calls.route(request)).await;
            Ok(response.unwrap_or_else(|| Status::unavailable("the sidecar is stopping").into_http()))
        })
    }
}

/// A function as a service.
struct Handler<F>(F);

impl<F, In, Out, Answer> Service<In> for Handler<F>
where
    F: FnMut(In) -> Answer,
    Answer: Future<Output = Result<Out, Status>>,
{
    type Response = Out;
    type Error = Status;
    type Future = Answer;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Status>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: In) -> Answer {
        (self.0)(request)
    }
}
