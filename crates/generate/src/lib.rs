//! Turns an ApplicationSet into its Applications, and keeps them current.
//!
//! 1. The `generators` give sets of `parameters`. They wait for nothing: they look up commits and the answers of
//!    services among their `inputs`, and note what they asked for.
//! 2. The `template` makes one Application of each set of parameters.
//! 3. A [`Feed`] follows whatever was asked for, and does both again when any of it changes (`feed`). The services
//!    are reached through [`hosted`].
//!
//! The outcome is all of the Applications or a failure, and never a part of them.

mod budget;
mod clock;
mod evaluation;
mod feed;
mod generators;
pub mod hosted;
mod inputs;
mod news;
mod outcome;
mod parameters;
mod settings;
mod surroundings;
mod template;

use std::path::PathBuf;
use std::sync::Arc;

use headway_model::application::Application;
use headway_model::application_set::ApplicationSet;
use headway_source::{Pool, Repositories};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

pub use crate::feed::Feed;
use crate::feed::Polls;
use crate::hosted::Hosted;
pub use crate::news::News;
pub use crate::outcome::{Failure, Generated, Generation, Pin, Skipped, Stage};
pub use crate::surroundings::{Collection, Lookup, Surroundings, project_of};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Refuse whatever is remote and not in `local`.
    pub offline: bool,
    /// Working trees that stand for these URLs, whatever the revision. They must not change meanwhile.
    pub local: Vec<(String, PathBuf)>,
}

/// One serves all sets.
#[derive(Clone)]
pub struct Generators(Arc<Shared>);

struct Shared {
    repositories: Repositories,
    hosted: Hosted,
    polls: Polls,
    evaluations: Pool,
    options: Options,
    stop: CancellationToken,
}

impl Generators {
    /// `repositories` are those that the Applications are rendered from, so that both hear of a commit at once.
    /// Background work ends when `stop` is cancelled.
    pub fn new(repositories: Repositories, options: Options, stop: CancellationToken) -> Self {
        let (hosted, polls, evaluations) = (Hosted::default(), Polls::default(), Pool::per_core());
        Self(Arc::new(Shared { repositories, hosted, polls, evaluations, options, stop }))
    }

    /// Starts to generate. `changed` is notified whenever [`Feed::current`] may have something new to say. Call it
    /// within a Tokio runtime.
    pub fn follow(&self, set: &ApplicationSet, surroundings: Surroundings, changed: Arc<Notify>) -> Feed {
        Feed::start(&self.0, set, None, surroundings, changed)
    }

    /// Like [`follow`](Self::follow), for a set whose Applications are stored. Those that `exist` tell what `now` was
    /// when they were made.
    pub fn resume<'a>(
        &self,
        set: &ApplicationSet,
        exist: impl IntoIterator<Item = &'a Application>,
        surroundings: Surroundings,
        changed: Arc<Notify>,
    ) -> Feed {
        let stamps = exist.into_iter().filter_map(clock::stamp_of).collect();
        Feed::start(&self.0, set, Some(stamps), surroundings, changed)
    }

    /// Has the services that this may concern asked once more, and returns how many questions that is. Git generators
    /// hear of a push from their repository's watcher.
    pub fn wake(&self, news: &News) -> usize {
        self.0.polls.wake(|question| news.concerns(question))
    }

    pub fn wake_all(&self) {
        self.0.polls.wake(|_| true);
    }
}

#[cfg(test)]
mod tests;
