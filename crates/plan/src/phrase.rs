//! Sentences that are written into a status and read back from it.
//!
//! Argo CD's CRDs have no field for the kind of a wait, only a message. So each kind has one template, from which its
//! message is both made and recognised. A template matches a whole message, so words that a message merely quotes,
//! from a server or a child Application, decide nothing.

use std::fmt::Display;

const HOLE: &str = "{}";

/// Declares an enum whose variants are templates, with `{}` for each part. Of several that match, the first counts.
macro_rules! phrases {
    ($(#[$doc:meta])* $visibility:vis enum $name:ident { $($variant:ident = $template:literal),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        $visibility enum $name { $($variant),+ }

        impl $crate::phrase::Phrase for $name {
            const ALL: &'static [Self] = &[$(Self::$variant),+];

            fn template(self) -> &'static str {
                match self { $(Self::$variant => $template),+ }
            }
        }
    };
}
pub(crate) use phrases;

pub(crate) trait Phrase: Copy + 'static {
    const ALL: &'static [Self];

    fn template(self) -> &'static str;

    fn say(self, parts: &[&dyn Display]) -> String {
        debug_assert_eq!(self.template().matches(HOLE).count(), parts.len(), "{}", self.template());
        let parts = parts.iter().map(ToString::to_string).chain([String::new()]);
        self.template().split(HOLE).zip(parts).map(|(words, part)| words.to_owned() + &part).collect()
    }

    /// None for a message of some other kind, such as one that Argo CD has left.
    fn of(message: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|phrase| split(phrase.template(), message).is_some())
    }

    fn parts<const COUNT: usize>(self, message: &str) -> Option<[&str; COUNT]> {
        split(self.template(), message)?.try_into().ok()
    }
}

/// Each part but the last is as short as it can be.
fn split<'a>(template: &str, message: &'a str) -> Option<Vec<&'a str>> {
    let mut pieces = template.split(HOLE).collect::<Vec<_>>().into_iter();
    let rest = message.strip_prefix(pieces.next()?)?;
    let Some(ending) = pieces.next_back() else { return rest.is_empty().then(Vec::new) };
    let (mut rest, mut parts) = (rest.strip_suffix(ending)?, Vec::new());
    for words in pieces {
        let (part, after) = rest.split_once(words)?;
        parts.push(part);
        rest = after;
    }
    parts.push(rest);
    Some(parts)
}

/// Whether the message has this very name, and not only a longer one.
pub(crate) fn mentions(message: &str, name: impl Display) -> bool {
    let name = name.to_string();
    let is_of_a_name = |character: char| character.is_alphanumeric() || matches!(character, '-' | '_' | '/');
    message.match_indices(&name).any(|(at, _)| {
        let (before, rest) = message.split_at(at);
        let after = rest.strip_prefix(&name).unwrap_or_default();
        !before.trim_end_matches('.').ends_with(is_of_a_name)
            && !after.trim_start_matches('.').starts_with(is_of_a_name)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::notice::shorten;

    fn filled(phrase: impl Phrase, part: &str) -> String {
        phrase.say(&vec![&part as &dyn Display; phrase.template().matches(HOLE).count()])
    }

    fn each_is_read_back<P: Phrase + PartialEq + std::fmt::Debug>() {
        for &phrase in P::ALL {
            let quotes = P::ALL.iter().map(|&other| format!("({})", filled(other, "x")));
            for part in quotes.chain(["x".to_owned()]) {
                assert_eq!(P::of(&filled(phrase, &part)), Some(phrase), "{}", filled(phrase, &part));
            }
            if phrase.template().matches(HOLE).count() == 1 {
                assert_eq!(P::of(&shorten(filled(phrase, &"é".repeat(5000)))), Some(phrase));
                assert_eq!(phrase.parts(&filled(phrase, "a; b: c")), Some(["a; b: c"]));
            }
        }
        assert_eq!(P::of("something else"), None);
    }

    #[test]
    fn every_phrase_is_recognised_even_where_it_quotes_another() {
        each_is_read_back::<crate::auto_sync::Stopped>();
        each_is_read_back::<crate::deletion::Lingering>();
        each_is_read_back::<crate::deletion::WayOut>();
        each_is_read_back::<crate::dependencies::Depending>();
        each_is_read_back::<crate::rollout::Gated>();
        each_is_read_back::<crate::rollout::Holding>();
        each_is_read_back::<crate::rollout::Queued>();
        each_is_read_back::<crate::sync::Awaiting>();
    }

    #[test]
    fn a_position_gives_back_its_reasons_whole() {
        use crate::rollout::Position;
        Position::ALL.iter().for_each(|&phrase| assert_eq!(Position::of(&filled(phrase, "2")), Some(phrase)));
        let message = Position::HeldAtStep.say(&[&1, &2, &"web is Degraded: 0 of 1"]);
        assert_eq!(Position::HeldAtStep.parts(&message), Some(["1", "2", "web is Degraded: 0 of 1"]));
    }

    #[test]
    fn a_name_is_not_found_in_a_longer_one() {
        for message in ["waits for web", "web; db", "web-2; web. To go on", "web: refused", "(web)"] {
            assert!(mentions(message, "web"), "{message}");
        }
        for message in ["web-2", "old-web", "web.example", "a.web", "shop/web", "cobwebs"] {
            assert!(!mentions(message, "web"), "{message}");
        }
    }
}
