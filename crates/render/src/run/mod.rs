//! Runs a [`Build`]: in its turn (`lanes`), in a private folder (`scratch`), confined (`confine`) and within
//! limits (`process`).

mod confine;
mod lanes;
mod message;
mod process;
mod programs;
mod scratch;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use headway_model::settings::RenderSettings;
use headway_model::{Digest, Digester};
use headway_source::Pool;
use tokio::time::Instant;

use self::lanes::Lanes;
pub(crate) use self::lanes::Urgency;
use self::process::Ending;
use self::programs::{Installed, Programs};
use self::scratch::Scratch;
use crate::fault::Fault;
use crate::job::{Build, Invocation, Layout, Program};

const VERSION_DEADLINE: Duration = Duration::from_secs(30);

/// Tests lower them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    /// For all the steps of a build.
    pub deadline: Duration,
    /// A build that takes longer makes room for others.
    pub patience: Duration,
    /// For each of stdout and stderr.
    pub output_bytes: usize,
    pub input_bytes: u64,
    pub cache_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            deadline: Duration::from_secs(90),
            patience: Duration::from_secs(2),
            output_bytes: 64 << 20,
            input_bytes: 1 << 30,
            cache_bytes: 1 << 30,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum RunError {
    #[error("there is no `{0}` on PATH; install it where Headway runs")]
    NotOnPath(Program),
    #[error("`kustomize.version` is {0:?}, but argocd-cm has no `kustomize.path.{0}`; add it, or drop the version")]
    UnknownVersion(String),
    #[error("cannot run {program}: {cause}; install it again, or correct its path")]
    Unusable { program: String, cause: String },
    #[error("cannot prepare a folder for the render: {0}; check the data folder and its permissions")]
    Scratch(String),
    #[error("the data folder has no room for the render; give it more space")]
    DiskFull,
    #[error("the data folder lost files while they were rendered; Headway tries again")]
    InputsLost,
    #[error("`{command}` failed: {message}")]
    Exited { command: String, message: String },
    #[error("`{command}` was ended by signal {signal}; it may have run out of memory")]
    Killed { command: String, signal: i32 },
    #[error("`{command}` did not finish within {deadline:?}; look for an endless loop, or split the source")]
    TimedOut { command: String, deadline: Duration },
    #[error("`{command}` printed more than {limit_mib} MiB; look for an endless loop, or split the source")]
    Flooded { command: String, limit_mib: usize },
}

impl RunError {
    /// Whether this machine is at fault, and not the inputs.
    pub fn is_transient(&self) -> bool {
        matches!(
            self,
            Self::NotOnPath(_) | Self::Unusable { .. } | Self::Scratch(_) | Self::DiskFull | Self::InputsLost
        )
    }
}

/// A build whose programs have been found.
pub(crate) struct Prepared {
    /// The input digest.
    pub digest: Digest,
    build: Build,
    programs: Vec<Installed>,
}

impl Prepared {
    /// Stands for a file's name where the output is spoken of.
    pub fn origin(&self) -> String {
        format!("the output of {}", self.build.steps.last().map_or("nothing", |step| step.program.name()))
    }
}

pub(crate) struct Runner {
    folder: PathBuf,
    limits: Limits,
    programs: Programs,
    lanes: Lanes,
    bounds: parking_lot::Mutex<Bounds>,
    disk: Pool,
}

/// What the settings ask for.
#[derive(Clone, Default)]
struct Bounds {
    at_once: Option<(usize, Arc<headway_source::FairQueue>)>,
    /// It only ever lengthens that of the [`Limits`], since Argo CD's own is shorter.
    deadline: Duration,
}

impl Runner {
    /// Removes what a crashed process left in `folder`.
    pub fn new(folder: PathBuf, search_path: Option<OsString>, limits: Limits) -> Self {
        scratch::sweep(&folder);
        let lanes = Lanes::new(std::thread::available_parallelism().map_or(1, usize::from), limits.patience);
        Self {
            folder,
            limits,
            programs: Programs::new(search_path),
            lanes,
            bounds: Default::default(),
            disk: Pool::per_core(),
        }
    }

    pub fn set_bounds(&self, at_once: Option<usize>, deadline: Duration) {
        let mut bounds = self.bounds.lock();
        bounds.deadline = deadline;
        if bounds.at_once.as_ref().map(|(places, _)| *places) != at_once {
            bounds.at_once = at_once.map(|places| (places, Arc::new(headway_source::FairQueue::new(places))));
        }
    }

    pub async fn prepare(&self, build: Build, settings: &RenderSettings) -> Result<Prepared, Fault> {
        let mut digester = Digester::default().part(build.digest());
        let mut programs: Vec<Installed> = Vec::new();
        for program in build.steps.iter().flat_map(Invocation::programs) {
            if programs.iter().all(|known| known.program != *program) {
                let installed = self.programs.find(program, settings)?;
                digester = digester.part(installed.version.get_or_try_init(|| self.version_of(&installed)).await?);
                programs.push(installed);
            }
        }
        Ok(Prepared { digest: digester.finish(), build, programs })
    }

    /// Returns what the last step printed. Dropping the future kills the program.
    pub async fn run(&self, prepared: Arc<Prepared>, urgency: Urgency, party: Digest) -> Result<Vec<u8>, Fault> {
        let Bounds { at_once, deadline } = self.bounds.lock().clone();
        let _place = match &at_once {
            Some((_, queue)) => Some(queue.enter(party).await),
            None => None,
        };
        let limits = Limits { deadline: deadline.max(self.limits.deadline), ..self.limits };
        self.lanes.run(urgency, party, || self.run_now(prepared.clone(), limits)).await
    }

    async fn version_of(&self, installed: &Installed) -> Result<Digest, Fault> {
        let steps = vec![Invocation::new(installed.program.clone(), b"", ["version"])];
        let build = Build { layout: Layout::default(), steps };
        let prepared = Prepared { digest: build.digest(), build, programs: vec![installed.clone()] };
        match self.run_now(prepared.into(), Limits { deadline: VERSION_DEADLINE, ..self.limits }).await {
            Err(Fault::Run(error)) if !error.is_transient() => Err(installed.unusable(error).into()),
            output => output.map(Digest::of),
        }
    }

    async fn run_now(&self, prepared: Arc<Prepared>, limits: Limits) -> Result<Vec<u8>, Fault> {
        let (folder, inputs) = (self.folder.clone(), prepared.clone());
        let lay_out = move || Scratch::new(&folder, &inputs.build.layout, &inputs.programs, limits.input_bytes);
        let scratch = self.disk.run(lay_out).await??;
        let deadline = Instant::now() + limits.deadline;
        let mut output = Ok(Vec::new());
        for step in &prepared.build.steps {
            output = run_step(step, &prepared, &scratch, deadline, limits).await;
            if output.is_err() {
                break;
            }
        }
        // Helm renders a chart without the templates that it cannot find, and their objects would be pruned.
        if !self.disk.run(move || scratch.is_intact(&prepared.build.layout)).await? {
            return Err(RunError::InputsLost.into());
        }
        Ok(output?)
    }
}

async fn run_step(
    step: &Invocation,
    prepared: &Prepared,
    scratch: &Scratch,
    deadline: Instant,
    limits: Limits,
) -> Result<Vec<u8>, RunError> {
    let installed = prepared.programs.iter().find(|it| it.program == step.program);
    let installed = installed.ok_or_else(|| RunError::NotOnPath(step.program.clone()))?;
    let (mut command, arguments) = (Command::new(&installed.path), step.spelled_out());
    command.args(&arguments).current_dir(scratch.place(&step.folder));
    command.env_clear().envs(step.environment.iter().cloned()).envs(scratch.environment(&prepared.programs));
    let access = confine::Access::new(scratch.root(), &prepared.programs);
    let ending = process::run(command, access, deadline, limits).await;

    // The other arguments may hold secrets.
    let command = format!("{} {}", step.program, arguments.first().map_or("", String::as_str));
    match ending {
        Ok(Ending::Succeeded { stdout }) => Ok(stdout),
        Ok(Ending::Failed { stderr, .. }) if String::from_utf8_lossy(&stderr).contains("no space left on device") => {
            Err(RunError::DiskFull)
        }
        Ok(Ending::Failed { stderr, code }) => {
            let message = tell(&stderr, scratch.root(), &prepared.build.layout);
            let message = if message.is_empty() { format!("exit status {code}") } else { message };
            Err(RunError::Exited { command, message })
        }
        Ok(Ending::Killed { signal }) => Err(RunError::Killed { command, signal }),
        Ok(Ending::TimedOut) => Err(RunError::TimedOut { command, deadline: limits.deadline }),
        Ok(Ending::Flooded) => Err(RunError::Flooded { command, limit_mib: limits.output_bytes >> 20 }),
        Err(error) if process::blames_the_arguments(&error) => {
            Err(RunError::Exited { command, message: format!("{error}; check the source's parameters") })
        }
        Err(error) => Err(installed.unusable(error)),
    }
}

fn tell(stderr: &[u8], root: &Path, layout: &Layout) -> String {
    message::clean(&String::from_utf8_lossy(stderr), &root.to_string_lossy(), layout.names())
}
