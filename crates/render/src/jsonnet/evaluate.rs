//! Has a worker evaluate the files, and reads its answers as manifests.

use std::time::{Duration, Instant};

use headway_model::{Manifest, Origin, read_manifests};
use headway_script::{Error, File, Host, Limits, Request, Worker, jsonnet};
use headway_source::{Files, SnapshotError};
use serde_json::value::RawValue;

use super::Context;
use super::imports::MAX_FILE_BYTES;
use crate::fault::Fault;

const LIMITS: Limits = Limits { time: Duration::from_secs(90), memory_bytes: 1 << 30, output_bytes: 64 << 20 };

/// The files of one source share a worker and a deadline.
pub(crate) struct Evaluator<'a> {
    worker: Option<Worker>,
    host: Importer<'a>,
}

struct Importer<'a> {
    context: &'a Context,
    files: &'a dyn Files,
    deadline: Instant,
    /// A read that may succeed later, and so must not be taken for an error of the program.
    outage: Option<SnapshotError>,
}

impl<'a> Evaluator<'a> {
    pub fn new(context: &'a Context, files: &'a dyn Files) -> Self {
        Self { worker: None, host: Importer { context, files, deadline: Instant::now() + LIMITS.time, outage: None } }
    }

    pub fn manifests(&mut self, file: &str, source: Vec<u8>) -> Result<Vec<Manifest>, Fault> {
        let answer = self.evaluate(file, source);
        if let Some(outage) = self.host.outage.take() {
            return Err(outage.into());
        }
        let manifests = answer.and_then(|answer| read(file, &answer).map_err(Error::Script));
        manifests.map_err(|cause| Fault::Script { file: file.to_owned(), cause })
    }

    fn evaluate(&mut self, file: &str, source: Vec<u8>) -> Result<Vec<u8>, Error> {
        let Context { external, arguments, launcher, stop, .. } = self.host.context;
        let worker = match (&mut self.worker, launcher) {
            (Some(worker), _) => worker,
            (place, Some(launcher)) => place.insert(Worker::start(launcher, LIMITS)?),
            (_, None) => return Err(Error::Worker("the path of the `headway` program is unknown".to_owned())),
        };
        let request =
            jsonnet::Request { file: file.to_owned(), external: external.clone(), arguments: arguments.clone() };
        match worker.run(Request::Jsonnet(request), source, &mut self.host) {
            Err(Error::Cancelled) if !stop.is_cancelled() => Err(Error::Time(LIMITS.time)),
            answer => answer,
        }
    }
}

impl Host for Importer<'_> {
    fn import(&mut self, from: Option<&str>, path: &str) -> Result<File, String> {
        let (path, id) = self.context.imports.get(from, path)?;
        match self.files.read(id, MAX_FILE_BYTES) {
            Ok(content) => Ok(File { path, content }),
            Err(SnapshotError::TooLarge { .. }) => Err(format!("it has more than {} MiB", MAX_FILE_BYTES >> 20)),
            Err(error) => {
                self.outage = Some(error.clone()).filter(SnapshotError::is_transient);
                Err(error.to_string())
            }
        }
    }

    fn is_cancelled(&self) -> bool {
        self.context.stop.is_cancelled() || Instant::now() > self.deadline
    }
}

/// An object or an array of objects. `null` declares nothing, which is what an `if` without an `else` gives.
fn read(file: &str, answer: &[u8]) -> Result<Vec<Manifest>, String> {
    let objects: Vec<_> = match serde_json::from_slice::<Vec<&RawValue>>(answer) {
        Ok(items) => items.into_iter().enumerate().map(|(index, it)| (Some(index), it.get().as_bytes())).collect(),
        Err(_) => vec![(None, answer)],
    };
    let (origin, mut manifests) = (Origin { file: file.into(), line: 1 }, Vec::new());
    for (index, object) in objects.into_iter().filter(|(_, object)| object != b"null") {
        manifests.extend(read_manifests(".json", object).map_err(|error| {
            let place = index.map(|index| format!("item {index} of ")).unwrap_or_default();
            format!("{place}its value is no manifest: {}; name a library `.libsonnet`, or exclude it", error.cause)
        })?);
    }
    manifests.iter_mut().for_each(|manifest| manifest.origin = origin.clone());
    Ok(manifests)
}
