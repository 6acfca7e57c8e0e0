//! Keeps the wording of a lasting failure still, since each change is a write to every Application that shows it.

use crate::ApiError;

/// How often in a row another cause must be seen before it replaces the one shown.
const CONFIRMATIONS: u8 = 3;

#[derive(Default)]
pub(crate) struct Steady {
    shown: Option<ApiError>,
    rival: (String, u8),
}

impl Steady {
    /// The error to show, given the newest.
    pub fn offer(&mut self, error: &ApiError) -> ApiError {
        let (shown, cause) = (self.shown.get_or_insert_with(|| error.clone()), gist(error));
        let seen = if self.rival.0 == cause { self.rival.1.saturating_add(1) } else { 1 };
        if seen >= CONFIRMATIONS && cause != gist(shown) {
            *shown = error.clone();
        }
        self.rival = (cause, seen);
        shown.clone()
    }
}

/// Without ports and times.
fn gist(error: &ApiError) -> String {
    error.to_string().replace(|character: char| character.is_ascii_digit(), "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_lasting_change_of_cause_changes_the_words() {
        let mut steady = Steady::default();
        let causes = ["reset 1", "reset 22", "reset 3", "closed", "reset 4", "closed", "refused", "refused", "refused"];
        let mut shown = causes.map(|cause| steady.offer(&ApiError::NoClient(cause.to_owned())).to_string()).to_vec();
        shown.dedup();
        assert_eq!(shown, ["reset 1", "refused"]);
    }
}
