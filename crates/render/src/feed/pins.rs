//! Decides which commit a source is rendered at.

use headway_model::desired::RenderFailure;
use headway_source::{CommitId, PinState, Remote, Revision};

#[derive(Debug, PartialEq)]
pub(super) enum Choice {
    Pinned(CommitId),
    /// The repository has never answered. The commit that was last compared will do if it is on disk.
    Recorded {
        commit: CommitId,
        otherwise: RenderFailure,
    },
    Failed(RenderFailure),
}

pub(super) fn choose(remote: &Remote, revision: &Revision, state: &PinState, compared: Option<CommitId>) -> Choice {
    let outage = || {
        let message = state.outage.as_deref().map_or_else(|| format!("{remote} has not answered"), str::to_owned);
        RenderFailure { message, transient: true }
    };
    match (state.pin, revision, compared) {
        (Some(Ok(commit)), ..) => Choice::Pinned(commit),
        // The revision may have come into being since the repository last answered.
        (Some(Err(_)), ..) if state.outage.is_some() => Choice::Failed(outage()),
        (Some(Err(unresolved)), ..) => {
            Choice::Failed(RenderFailure { message: unresolved.explain(remote, revision), transient: false })
        }
        (None, Revision::Name(_), Some(commit)) => Choice::Recorded { commit, otherwise: outage() },
        (None, ..) => Choice::Failed(outage()),
    }
}

/// The commit recorded for the source at `index`.
pub(super) fn recorded_at(commits: &[String], index: usize) -> Option<CommitId> {
    CommitId::parse(commits.get(index)?)
}

#[cfg(test)]
mod tests {
    use headway_source::Unresolved;

    use super::*;

    #[test]
    fn the_recorded_commit_stands_in_only_for_a_name_that_was_never_resolved() {
        let remote = Remote::new("/srv/repository", &Default::default()).unwrap();
        let [new, old] = ["1", "2"].map(|digit| CommitId::parse(&digit.repeat(40)).unwrap());
        let down = || RenderFailure { message: "down".to_owned(), transient: true };
        let main = Revision::new("main", "");
        let cases = [
            ("a pin is in force", &main, Some(Ok(new)), Some(old), Choice::Pinned(new)),
            ("restart", &main, None, Some(old), Choice::Recorded { commit: old, otherwise: down() }),
            ("restart without a record", &main, None, None, Choice::Failed(down())),
            ("the branch was deleted", &main, Some(Err(Unresolved::NotFound)), Some(old), Choice::Failed(down())),
            ("another commit is asked for", &Revision::Commit(new), None, Some(old), Choice::Failed(down())),
        ];
        for (story, revision, pin, compared, expected) in cases {
            let state = PinState { pin, outage: Some("down".into()) };
            assert_eq!(choose(&remote, revision, &state, compared), expected, "{story}");
        }
    }
}
