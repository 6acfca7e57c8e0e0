//! A few workers for short scripts, shared so that a script that runs away delays only its own users.

use std::cell::Cell;
use std::convert::Infallible;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use quick_cache::sync::Cache;
use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;

use crate::{Error, File, Host, Launcher, Limits, Request, Worker};

const WORKERS: usize = 3;
/// Argo CD's limit. Here it is processor time, so that a busy machine fails no script.
const BUDGET: Duration = Duration::from_secs(1);
const LIMITS: Limits = Limits { time: Duration::from_secs(30), memory_bytes: 384 << 20, output_bytes: 16 << 20 };
/// After this many runs in a row that cost a worker its life, a script is not run for [`REST`].
const STRIKES: u32 = 3;
const REST: Duration = Duration::from_secs(30);
const MAX_RECORDS: usize = 4096;
const MAX_IDLE: Duration = Duration::from_secs(60);

/// Starts workers when they are needed, and ends them when they are not.
#[derive(Clone)]
pub struct Pool(Arc<Shared>);

struct Shared {
    launcher: Option<Launcher>,
    places: Arc<Semaphore>,
    /// All the scripts whose last run reached a limit share one place.
    probation: Arc<Semaphore>,
    /// By a hash of the script. A run holds the lock, so no script has two workers.
    records: Cache<u64, Arc<tokio::sync::Mutex<Record>>>,
    hasher: RandomState,
    idle: Mutex<Idle>,
}

#[derive(Default)]
struct Idle {
    workers: Vec<(Worker, Instant)>,
    is_swept: bool,
}

#[derive(Default)]
struct Record {
    strikes: u32,
    last_strike: Option<(Error, Instant)>,
}

impl Pool {
    /// Without a launcher, every script fails.
    pub fn new(launcher: Option<Launcher>) -> Self {
        Self(Arc::new(Shared {
            launcher,
            places: Arc::new(Semaphore::new(WORKERS)),
            probation: Arc::new(Semaphore::new(1)),
            records: Cache::new(MAX_RECORDS),
            hasher: RandomState::new(),
            idle: Mutex::default(),
        }))
    }

    pub(crate) async fn run<T: DeserializeOwned>(&self, request: Request, script: &str) -> Result<T, Error> {
        let shared = self.0.clone();
        let name = shared.hasher.hash_one(script);
        let Ok(record) = shared.records.get_or_insert_with(&name, || Ok::<_, Infallible>(Arc::default()));
        let mut record = record.lock_owned().await;
        let probation = match &record.last_strike {
            Some((error, at)) if record.strikes >= STRIKES && at.elapsed() < REST => {
                return Err(Error::Resting(Box::new(error.clone())));
            }
            Some(_) => shared.probation.clone().acquire_owned().await.ok(),
            None => None,
        };
        let place = shared.places.clone().acquire_owned().await;
        let script = script.as_bytes().to_vec();
        // The thread owns the places and the record, so they stay right if the caller stops waiting.
        let running = tokio::task::spawn_blocking(move || {
            let _held = (probation, place);
            let answer = shared.run(request, script);
            match &answer {
                Err(error @ (Error::Time(_) | Error::Memory(_) | Error::Stack | Error::Worker(_))) => {
                    record.strikes = record.strikes.saturating_add(1);
                    record.last_strike = Some((error.clone(), Instant::now()));
                }
                _ => *record = Record::default(),
            }
            answer
        });
        let answer = running.await.map_err(|_| Error::Cancelled)??;
        serde_json::from_slice(&answer).map_err(|_| Error::Worker("its answer is unreadable".to_owned()))
    }
}

impl Shared {
    fn run(self: &Arc<Self>, request: Request, script: Vec<u8>) -> Result<Vec<u8>, Error> {
        let waiting = self.idle.lock().workers.pop();
        if let Some((worker, _)) = waiting {
            match self.run_on(worker, request.clone(), script.clone()) {
                // It may have died while it waited, or have been left bloated by another script.
                Err(Error::Worker(_) | Error::Memory(_)) => {}
                answer => return answer,
            }
        }
        let unknown = || Error::Worker("the path of the `headway` program is unknown".to_owned());
        self.run_on(Worker::start(self.launcher.as_ref().ok_or_else(unknown)?, LIMITS)?, request, script)
    }

    fn run_on(self: &Arc<Self>, mut worker: Worker, request: Request, script: Vec<u8>) -> Result<Vec<u8>, Error> {
        let mut meter = Meter { process: worker.process_id(), started: Instant::now(), baseline: Cell::new(None) };
        match worker.run(request, script, &mut meter) {
            Err(Error::Cancelled) => Err(Error::Time(BUDGET)),
            Err(Error::Time(time)) => Err(Error::Worker(format!("it got no turn on the processor in {time:?}"))),
            answer @ (Ok(_) | Err(Error::Script(_) | Error::Output(_))) => {
                let mut idle = self.idle.lock();
                idle.workers.push((worker, Instant::now()));
                if !std::mem::replace(&mut idle.is_swept, true) {
                    tokio::spawn(sweep(Arc::downgrade(self)));
                }
                answer
            }
            death => death,
        }
    }
}

/// Ends the workers that have long had nothing to do, until none is left.
async fn sweep(shared: Weak<Shared>) {
    loop {
        tokio::time::sleep(MAX_IDLE).await;
        let Some(shared) = shared.upgrade() else { return };
        let mut idle = shared.idle.lock();
        idle.workers.retain(|(_, since)| since.elapsed() < MAX_IDLE);
        if idle.workers.is_empty() {
            idle.is_swept = false;
            return;
        }
    }
}

/// Cancels a run that has used up its [`BUDGET`].
struct Meter {
    process: u32,
    started: Instant,
    baseline: Cell<Option<Duration>>,
}

impl Meter {
    /// Nearly every run is over by then, and is never measured.
    const UNMEASURED: Duration = Duration::from_millis(50);

    /// None on a system without Linux's `/proc`.
    fn processor_time(&self) -> Option<Duration> {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", self.process)).ok()?;
        // User and system time, in hundredths of a second.
        let ticks = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(2).map(|ticks| ticks.parse::<u64>().ok());
        Some(Duration::from_millis(ticks.sum::<Option<u64>>()?.saturating_mul(10)))
    }
}

impl Host for Meter {
    fn import(&mut self, _: Option<&str>, _: &str) -> Result<File, String> {
        Err("this script may read no file".to_owned())
    }

    fn is_cancelled(&self) -> bool {
        let elapsed = self.started.elapsed();
        if elapsed < Self::UNMEASURED {
            return false;
        }
        let Some(used) = self.processor_time() else { return elapsed > BUDGET };
        let baseline = self.baseline.get().unwrap_or(used);
        self.baseline.set(Some(baseline));
        used.saturating_sub(baseline) > BUDGET
    }
}
