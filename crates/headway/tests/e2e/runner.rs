//! Runs scenarios a few at a time, with the command line and the output of `cargo test`.

use std::cell::RefCell;
use std::panic::AssertUnwindSafe;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use headway_sandbox::{Interrupts, Sandbox};
use libtest_mimic::{Arguments, Completion, Trial};
use tokio::runtime::{Handle, Runtime};
use tokio_util::sync::CancellationToken;

use crate::world::World;

/// Scenarios mostly wait, so more fit than there are cores. `--test-threads` overrides it.
const AT_A_TIME: usize = 4;
const SCENARIO_LIMIT: Duration = Duration::from_secs(10 * 60);

/// Lists a module's scenarios, each an `async fn(w: &World)`. After `standalone:`, each is an `async fn()`.
/// After `alone:`, each world has a control plane of its own.
macro_rules! scenarios {
    (alone: $($name:ident),+ $(,)?) => {
        scenarios!(@list $($name => Alone(|world| Box::pin($name(world)))),+);
    };
    (standalone: $($name:ident),+ $(,)?) => {
        scenarios!(@list $($name => Standalone(|| Box::pin($name()))),+);
    };
    (@list $($name:ident => $body:expr),+) => {
        pub const SCENARIOS: &[$crate::runner::Scenario] = {
            use $crate::runner::{Body::*, Scenario};
            &[$(Scenario { path: concat!(module_path!(), "::", stringify!($name)), body: $body }),+]
        };
    };
    ($($name:ident),+ $(,)?) => {
        scenarios!(@list $($name => InWorld(|world| Box::pin($name(world)))),+);
    };
}

#[derive(Clone, Copy)]
pub struct Scenario {
    pub path: &'static str,
    pub body: Body,
}

#[derive(Clone, Copy)]
pub enum Body {
    InWorld(fn(&World) -> LocalBoxFuture<'_, ()>),
    Alone(fn(&World) -> LocalBoxFuture<'_, ()>),
    Standalone(fn() -> LocalBoxFuture<'static, ()>),
}

thread_local! {
    /// `Some` on a thread that runs a scenario. Its panic waits here, to be printed with the rest of its report.
    static PANIC: RefCell<Option<String>> = const { RefCell::new(None) };
    static SKIPPED: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// For a scenario that has caught its own panic, and is about to pass it on.
pub fn add_to_report(text: &str) {
    PANIC.with_borrow_mut(|kept| kept.iter_mut().for_each(|kept| kept.extend(["\n", text])));
}

/// Has the scenario reported as ignored, with this reason, when it returns.
pub fn skip(reason: String) {
    SKIPPED.set(Some(reason));
}

pub fn run(scenarios: Vec<Scenario>) -> ExitCode {
    let mut arguments = Arguments::from_args();
    arguments.test_threads.get_or_insert(AT_A_TIME);
    let will_run = |scenario: &&Scenario| {
        let trial = Trial::test(scenario.name(), || Ok(())).with_ignored_flag(scenario.is_benchmark());
        !(arguments.list || arguments.is_filtered_out(&trial) || arguments.is_ignored(&trial))
    };
    let needs_sandbox = scenarios.iter().filter(will_run).any(|scenario| matches!(scenario.body, Body::InWorld(_)));

    let runtime = Runtime::new().unwrap();
    let _in_runtime = runtime.enter();
    let mut interrupts = Interrupts::catch().unwrap();
    let sandbox = if needs_sandbox {
        match runtime.block_on(interrupts.unless_interrupted(Sandbox::start(&headway_model::crds::definitions()))) {
            Ok(Ok(sandbox)) => Some(Arc::new(sandbox)),
            Ok(Err(error)) => {
                eprintln!("error: {error}");
                return ExitCode::FAILURE;
            }
            Err(interrupt) => return interrupt.exit_code(),
        }
    } else {
        None
    };

    let interrupted = CancellationToken::new();
    let on_interrupt = interrupted.clone().drop_guard();
    let interrupt = runtime.spawn(async move { (interrupts.next().await, on_interrupt).0 });

    keep_panics_for_reports();
    let trials = scenarios.into_iter().map(|each| each.trial(sandbox.clone(), interrupted.clone())).collect();
    let conclusion = libtest_mimic::run(&arguments, trials);
    if interrupted.is_cancelled() { runtime.block_on(interrupt).unwrap().exit_code() } else { conclusion.exit_code() }
}

impl Scenario {
    fn name(&self) -> &'static str {
        self.path.trim_start_matches(concat!(env!("CARGO_CRATE_NAME"), "::"))
    }

    /// These run only with `--ignored`.
    fn is_benchmark(&self) -> bool {
        self.path.contains("::benchmarks::")
    }

    fn trial(self, sandbox: Option<Arc<Sandbox>>, interrupted: CancellationToken) -> Trial {
        let runtime = Handle::current();
        Trial::ignorable_test(self.name(), move || {
            match runtime.block_on(interrupted.run_until_cancelled(self.play(sandbox))) {
                Some(Ok(())) => Ok(SKIPPED.take().map_or(Completion::Completed, Completion::ignored_with)),
                Some(Err(report)) => Err(report.into()),
                None => Ok(Completion::ignored_with("interrupted")),
            }
        })
        .with_ignored_flag(self.is_benchmark())
    }

    async fn play(self, sandbox: Option<Arc<Sandbox>>) -> Result<(), String> {
        let (body, sandbox) = match self.body {
            Body::Standalone(body) => return caught(body()).await,
            Body::InWorld(body) => (body, sandbox.expect("the sandbox starts whenever a scenario needs it")),
            Body::Alone(body) => {
                let own = Sandbox::start(&headway_model::crds::definitions()).await;
                (body, Arc::new(own.map_err(|error| error.to_string())?))
            }
        };
        let in_new_world = async {
            let world = caught(World::new(sandbox.clone())).await?;
            let outcome = caught(async {
                body(&world).await;
                world.assert_product_did_not_crash();
            });
            match outcome.await {
                Ok(()) => Ok(()),
                Err(failure) => Err(format!("{failure}\n{}", world.report().await)),
            }
        };
        tokio::select! {
            biased;
            failure = sandbox.failure() => Err(failure.to_string()),
            outcome = in_new_world => outcome,
        }
    }
}

/// Turns a panic, or no end in sight, into a message.
async fn caught<T>(work: impl Future<Output = T>) -> Result<T, String> {
    PANIC.set(Some(String::new()));
    let outcome = tokio::time::timeout(SCENARIO_LIMIT, AssertUnwindSafe(work).catch_unwind()).await;
    let panic = PANIC.take().unwrap_or_default();
    outcome.map_err(|_| format!("did not end within {SCENARIO_LIMIT:?}"))?.map_err(|_| panic)
}

fn keep_panics_for_reports() {
    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        PANIC.with_borrow_mut(|kept| match kept {
            Some(kept) => *kept = panic.to_string(),
            None => print(panic),
        });
    }));
}
