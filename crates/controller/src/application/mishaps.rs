//! Keeps a request that failed by mishap from failing its sync, whose next attempt would run the hooks again.
//!
//! Its outcome is withheld from the planner, which then asks for the same work or finds it done, as after a crash.

use std::time::{Duration, Instant};

use headway_model::application::Application;
use headway_plan::work::{Cause, Done, Failure, Outcome};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// A mishap is a failure once it has come so often in a row, and for so long.
const TRIES: u32 = 6;
const PATIENCE: Duration = Duration::from_secs(15);

/// How many works in a row have met nothing but mishaps, and since when.
#[derive(Default)]
pub(super) struct Mishaps(Option<(u32, Instant)>);

pub(super) fn mishap<T>(result: &Result<T, Failure>) -> Option<&Failure> {
    result.as_ref().err().filter(|failure| failure.cause == Cause::Mishap)
}

impl Mishaps {
    pub fn are_tolerated(&self, now: Instant) -> bool {
        self.0.is_none_or(|(count, since)| count < TRIES || now < since + PATIENCE)
    }

    /// Takes out the mishaps if they were tolerated at `began`, and then returns how long to pause.
    pub fn withhold(&mut self, app: &Application, outcomes: &mut Vec<Outcome>, began: Instant) -> Option<Duration> {
        let Some((task, failure)) = outcomes.iter().find_map(|it| Some((&it.task, mishap(&it.result)?))) else {
            self.0 = None;
            return None;
        };
        if !self.are_tolerated(began) {
            return None;
        }
        let (application, namespace) = (app.name(), app.namespace());
        tracing::warn!(application, namespace, "cannot write {}: {}; trying again", task.key(), failure.message);
        outcomes.retain(|outcome| mishap(&outcome.result).is_none());
        let (count, since) = self.0.filter(|_| outcomes.is_empty()).unwrap_or((0, began));
        self.0 = Some((count.saturating_add(1), since));
        Some(FIRST_PAUSE * 2_u32.pow(count.min(TRIES - 1)))
    }

    /// For when the status cannot be written either. Then it is the server that is down, and patience starts over.
    pub fn excuse(&mut self, done: Option<&mut Done>) {
        self.0 = None;
        done.into_iter().for_each(|done| done.outcomes.retain(|outcome| mishap(&outcome.result).is_none()));
    }
}

#[cfg(test)]
mod tests {
    use headway_plan::work::Task;

    use super::*;

    /// Returns the pause, and how many outcomes the planner gets.
    fn work(mishaps: &mut Mishaps, causes: &[Option<Cause>], at: Instant) -> (Option<Duration>, usize) {
        let outcome = |cause: &Option<Cause>| Outcome {
            task: Task::CreateNamespace("a".to_owned()),
            result: cause.map_or(Ok(Vec::new()), |cause| Err(Failure { message: String::new(), cause })),
            created: false,
        };
        let mut outcomes = causes.iter().map(outcome).collect();
        (mishaps.withhold(&Application::default(), &mut outcomes, at), outcomes.len())
    }

    #[test]
    fn only_a_mishap_that_lasts_is_a_failure() {
        let (mut mishaps, mut now, mishap) = (Mishaps::default(), Instant::now(), Some(Cause::Mishap));
        for _ in 0..100 {
            now += PATIENCE;
            assert_eq!(work(&mut mishaps, &[mishap, None, Some(Cause::Refused)], now), (Some(FIRST_PAUSE), 2));
        }
        assert_eq!(work(&mut mishaps, &[None], now), (None, 1));
        let began = now;
        while let (Some(pause), 0) = work(&mut mishaps, &[mishap], now) {
            now += pause;
        }
        assert!((PATIENCE..PATIENCE * 2).contains(&(now - began)));
        assert_eq!(work(&mut mishaps, &[mishap], now), (None, 1));
    }
}
