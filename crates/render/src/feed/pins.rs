//! Decides what a repository's last word and its outage amount to.

use std::fmt::Display;

use headway_model::desired::RenderFailure;
use headway_model::semver::Version;
use headway_source::Artifact;

/// `word` is None if the repository has never answered.
pub(super) fn choose<Pin>(
    word: Option<Result<Pin, String>>,
    outage: Option<&str>,
    repository: &impl Display,
) -> Result<Pin, RenderFailure> {
    match (word, outage) {
        (Some(Ok(pin)), _) => Ok(pin),
        (Some(Err(message)), None) => Err(RenderFailure { message, transient: false }),
        // The revision may have come into being since the repository last answered.
        (_, Some(outage)) => Err(RenderFailure { message: outage.to_owned(), transient: true }),
        (None, None) => Err(RenderFailure { message: format!("{repository} has not answered"), transient: true }),
    }
}

/// The artifact at one revision, unless it names one for good already.
pub(super) fn narrowed(artifact: &Artifact, recorded: &str) -> Option<Artifact> {
    let mut narrowed = artifact.clone();
    match &mut narrowed {
        Artifact::Chart { version, .. } if !Version::is_complete(version) => *version = recorded.to_owned(),
        Artifact::Oci { revision, .. } if !revision.contains("sha256:") => *revision = recorded.to_owned(),
        _ => return None,
    }
    Some(narrowed)
}

/// The revision recorded for the source at `index`.
pub(super) fn recorded_at(revisions: &[String], index: usize) -> Option<&str> {
    revisions.get(index).map(String::as_str).filter(|revision| !revision.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pin_outlasts_an_outage_and_a_refusal_does_not() {
        let failure = |message: &str, transient| Err(RenderFailure { message: message.to_owned(), transient });
        let gone = || Some(Err("gone".to_owned()));
        let cases = [
            ("a pin is in force", Some(Ok(1)), Some("down"), Ok(1)),
            ("the branch was deleted", gone(), None, failure("gone", false)),
            ("it may be back by now", gone(), Some("down"), failure("down", true)),
            ("restart", None, Some("down"), failure("down", true)),
        ];
        for (story, word, outage, expected) in cases {
            assert_eq!(choose(word, outage, &"it"), expected, "{story}");
        }
    }
}
