//! Whether all who follow one ref have seen the same commit.
//!
//! Those with different credentials hear of a commit at different times. An early step that is done at the old
//! commit says nothing about the new one.

use std::collections::HashMap;

use headway_model::{normalize_repo_url, redact_repo_url};

use super::Member;

/// The commit that a generator read.
#[derive(Clone, Copy, Debug)]
pub struct Pin<'a> {
    pub repo_url: &'a str,
    pub revision: &'a str,
    pub commit: &'a str,
}

/// The repository is to be listed again, once for each of these.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{} sees {revision} of {} at {}, but {} at {}; check that each can reach the repository",
    .first.0, redact_repo_url(.repo_url), .first.1, .second.0, .second.1
)]
pub struct Disagreement {
    pub repo_url: String,
    pub revision: String,
    /// Who, and at which pin.
    pub first: (String, String),
    pub second: (String, String),
}

pub(super) fn disagreement<'a>(
    generators: &[Pin<'a>],
    members: impl Iterator<Item = &'a Member<'a>>,
) -> Option<Disagreement> {
    let compared = members.filter_map(|member| Some((member.name, member.compared()?)));
    let of_members = compared.flat_map(|(name, (app, rendered))| {
        app.spec.sources().iter().zip(&rendered.revisions).map(move |(source, commit)| {
            let pin = Pin { repo_url: &source.repo_url, revision: source.target_revision(), commit };
            (name, source.chart.as_deref().unwrap_or_default(), pin)
        })
    });
    let mut seen = HashMap::new();
    for (who, chart, pin) in generators.iter().map(|pin| ("the generator", "", *pin)).chain(of_members) {
        let revision = if pin.revision.is_empty() { "HEAD" } else { pin.revision };
        let first = *seen.entry((normalize_repo_url(pin.repo_url), chart, revision)).or_insert((who, pin.commit));
        if first.1 != pin.commit {
            return Some(Disagreement {
                repo_url: pin.repo_url.to_owned(),
                revision: revision.to_owned(),
                first: (first.0.to_owned(), first.1.to_owned()),
                second: (who.to_owned(), pin.commit.to_owned()),
            });
        }
    }
    None
}
