//! Versions and ranges of versions, read as Helm and Argo CD read them (by the rules of Masterminds semver 3).

use std::cmp::Ordering;

const MAX_VERSION_BYTES: usize = 256;
const MAX_CONSTRAINT_BYTES: usize = 1024;

/// A version, leniently: `v1`, `1.2` and `2024.01.5` are versions too. Build metadata takes no part in comparisons.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version {
    numbers: [u64; 3],
    /// Empty for a release.
    pre_release: Box<str>,
}

impl Version {
    pub fn parse(text: &str) -> Option<Self> {
        let (version, known, has_wildcard) = read(text)?;
        (known > 0 && !has_wildcard).then_some(version)
    }

    /// Whether `text` is a version with all three numbers, which no reader takes for a range.
    pub fn is_complete(text: &str) -> bool {
        matches!(read(text), Some((_, 3, _)))
    }

    fn is_pre_release(&self) -> bool {
        !self.pre_release.is_empty()
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        fn rank(identifier: &str) -> Result<u64, &str> {
            // Numbers come before words, as `Ok` comes before `Err`.
            identifier.parse().map_err(|_| identifier)
        }
        self.numbers
            .cmp(&other.numbers)
            .then(other.is_pre_release().cmp(&self.is_pre_release()))
            .then_with(|| self.pre_release.split('.').map(rank).cmp(other.pre_release.split('.').map(rank)))
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// A version with zeros for what is left open, how many numbers were given, and whether a wildcard follows them.
fn read(text: &str) -> Option<(Version, usize, bool)> {
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let is_identifier = |part: &str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-');
    let is_padded = |part: &str| part.len() > 1 && part.starts_with('0') && is_number(part);
    if text.len() > MAX_VERSION_BYTES {
        return None;
    }
    let text = text.strip_prefix('v').unwrap_or(text);
    let (text, build) = text.split_once('+').map_or((text, None), |(text, build)| (text, Some(build)));
    let (core, pre_release) = text.split_once('-').map_or((text, None), |(core, pre)| (core, Some(pre)));
    if build.is_some_and(|build| !build.split('.').all(is_identifier))
        || pre_release.is_some_and(|pre| pre.split('.').any(|part| !is_identifier(part) || is_padded(part)))
    {
        return None;
    }
    let (mut numbers, mut known, mut has_wildcard) = ([0; 3], 0, false);
    for (place, part) in core.split('.').enumerate() {
        let number = numbers.get_mut(place)?;
        match part {
            "x" | "X" | "*" => has_wildcard = true,
            _ if !is_number(part) => return None,
            _ if has_wildcard => {}
            _ => (*number, known) = (part.parse().ok()?, place + 1),
        }
    }
    Some((Version { numbers, pre_release: pre_release.unwrap_or_default().into() }, known, has_wildcard))
}

/// A range such as `^1.2`, `>=1.0 <2.0 || 3.x` or `1.2 - 1.4`. A bare `1.2` means `1.2.x`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constraint {
    alternatives: Vec<Vec<Term>>,
}

impl Constraint {
    pub fn parse(text: &str) -> Option<Self> {
        if text.len() > MAX_CONSTRAINT_BYTES {
            return None;
        }
        Some(Self { alternatives: text.split("||").map(read_terms).collect::<Option<_>>()? })
    }

    /// A pre-release matches only an alternative that names one, such as `>=1.0.0-0`.
    pub fn matches(&self, version: &Version) -> bool {
        self.alternatives.iter().any(|terms| {
            (!version.is_pre_release() || terms.iter().any(|term| term.bound.is_pre_release()))
                && terms.iter().all(|term| term.admits(version))
        })
    }

    /// The item with the highest version that matches, and the first of equals. What is no version is passed over.
    pub fn highest<'a, T>(&self, candidates: impl IntoIterator<Item = (&'a str, T)>) -> Option<T> {
        let versions = candidates.into_iter().filter_map(|(text, item)| Some((Version::parse(text)?, item)));
        let matching = versions.filter(|(version, _)| self.matches(version));
        matching.reduce(|best, next| if next.0 > best.0 { next } else { best }).map(|(_, item)| item)
    }
}

/// Whether a revision is a range to match tags against. A plain version, even `1.2`, is the name of one tag.
pub fn is_constraint(revision: &str) -> bool {
    Version::parse(revision).is_none() && Constraint::parse(revision).is_some()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operator {
    Equal,
    NotEqual,
    Above,
    Below,
    AtLeast,
    AtMost,
    Tilde,
    Caret,
}

/// Longest first.
const OPERATORS: [(&str, Operator); 11] = [
    ("!=", Operator::NotEqual),
    (">=", Operator::AtLeast),
    ("=>", Operator::AtLeast),
    ("<=", Operator::AtMost),
    ("=<", Operator::AtMost),
    ("~>", Operator::Tilde),
    ("=", Operator::Equal),
    (">", Operator::Above),
    ("<", Operator::Below),
    ("~", Operator::Tilde),
    ("^", Operator::Caret),
];

#[derive(Clone, Debug, PartialEq, Eq)]
struct Term {
    operator: Operator,
    bound: Version,
    /// How many of the bound's numbers were given.
    known: usize,
}

/// Terms that must all hold, separated by spaces or commas.
fn read_terms(text: &str) -> Option<Vec<Term>> {
    let (mut terms, mut rest) = (Vec::new(), text.trim());
    loop {
        let written = OPERATORS.iter().find_map(|(sign, operator)| Some((*operator, rest.strip_prefix(sign)?)));
        let (operator, after) = written.unwrap_or((Operator::Equal, rest));
        let (term, after) = read_term(operator, after)?;
        rest = match after.strip_prefix('-').filter(|upper| upper.starts_with(char::is_whitespace)) {
            Some(upper) if written.is_none() => {
                let (upper, after) = read_term(Operator::AtMost, upper)?;
                terms.extend([Term { operator: Operator::AtLeast, ..term }, upper]);
                after
            }
            _ => {
                terms.push(term);
                after
            }
        };
        if rest.is_empty() {
            return Some(terms);
        }
        rest = rest.strip_prefix(',').unwrap_or(rest).trim_start();
    }
}

fn read_term(operator: Operator, text: &str) -> Option<(Term, &str)> {
    let text = text.trim_start();
    let (word, rest) = text.split_at(text.find(|c: char| c == ',' || c.is_whitespace()).unwrap_or(text.len()));
    let (bound, known, _) = read(word)?;
    Some((Term { operator, bound, known }, rest.trim_start()))
}

impl Term {
    fn admits(&self, version: &Version) -> bool {
        let Self { bound, known, .. } = self;
        let leading = |count: usize| version.numbers.iter().take(count).cmp(bound.numbers.iter().take(count));
        let is_from_bound_within = |count| version >= bound && leading(count).is_eq();
        // After most operators a lone `*` stands for 0.0.0, not for every version.
        match (self.operator, *known) {
            (Operator::Equal, 3) => version == bound,
            (Operator::Tilde, 3) if bound.numbers == [0; 3] => version >= bound,
            (Operator::Equal | Operator::Tilde, known) => is_from_bound_within(known.min(2)),
            (Operator::NotEqual, 1) => leading(1).is_ne(),
            (Operator::NotEqual, 2) => leading(2).is_ne() || version.pre_release != bound.pre_release,
            (Operator::NotEqual, _) => version != bound,
            (Operator::Above, known @ (1 | 2)) => leading(known).is_gt(),
            (Operator::Above, _) => version > bound,
            (Operator::Below, _) => version < bound,
            (Operator::AtLeast, _) => version >= bound,
            (Operator::AtMost, 3) => version <= bound,
            (Operator::AtMost, 1) => leading(1).is_le(),
            (Operator::AtMost, _) => leading(2).is_le(),
            (Operator::Caret, known) => is_from_bound_within(match bound.numbers {
                [major, ..] if major > 0 || known == 1 => 1,
                [_, minor, _] if minor > 0 || known == 2 => 2,
                _ => 3,
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_ordered_by_precedence() {
        let rising = "0.9 1.0.0-2 1.0.0-10 1.0.0-alpha 1.0.0-alpha.1 1.0.0-alpha.beta 1.0.0-rc.1 v1 1.02.0 1.10.0";
        let versions: Vec<_> = rising.split(' ').map(|text| Version::parse(text).unwrap()).collect();
        assert!(versions.is_sorted_by(|lower, higher| lower < higher));
        assert_eq!(Version::parse("v1.2+build.5"), Version::parse("1.2.0"));
        for text in ["", "v", "1.", "1.2.3.4", "1.x", "V1", " 1", "1.0.0-", "1.0.0-01", "1+", "99999999999999999999"] {
            assert_eq!(Version::parse(text), None, "{text}");
        }
    }

    #[test]
    fn ranges_admit_and_refuse() {
        let cases = [
            ("1.2.3", "1.2.3 v1.2.3+build", "1.2.4 1.2.3-rc.1"),
            ("1.2", "1.2.0 1.2.9", "1.3.0 1.1.9"),
            ("v1.x", "1.0.0 1.99.0", "2.0.0 0.9.0 1.5.0-rc.1"),
            ("*", "0.0.0 7.1.2", "1.0.0-rc.1"),
            ("*-0", "1.0.0-rc.1 3.0.0", ""),
            ("~1.2.3", "1.2.3 1.2.9", "1.2.2 1.3.0"),
            ("~> 1", "1.0.0 1.9.0", "2.0.0"),
            ("^1.2", "1.2.0 1.9.0", "1.1.0 2.0.0"),
            ("^0.2.3", "0.2.3 0.2.9", "0.3.0 0.2.2"),
            ("^0.0.3", "0.0.3", "0.0.4 0.1.3"),
            ("^0", "0.0.1 0.9.0", "1.0.0"),
            (">1.2", "1.3.0 2.0.0", "1.2.9"),
            ("<=1.2", "1.2.9 0.9.0", "1.3.0"),
            (">= 1.0, < 2, !=1.5.x", "1.0.0 1.6.0", "1.5.3 2.0.0"),
            ("1.2 - 1.4", "1.2.0 1.4.9", "1.1.9 1.5.0"),
            ("<1 || 3.x || 5.0.0 - 5.0.2 !=5.0.1", "0.5.0 3.1.0 5.0.2", "1.0.0 5.0.1"),
            (">=1.0.0-0 <2.0.0", "1.0.0-rc.1 1.5.0-beta 1.9.0", "2.0.0"),
            ("1.x || >=3.0.0-0", "3.1.0-rc.1", "1.1.0-rc.1"),
        ];
        for (range, admitted, refused) in cases {
            let matches = |text| Constraint::parse(range).unwrap().matches(&Version::parse(text).unwrap());
            assert_eq!(admitted.split_whitespace().find(|text| !matches(text)), None, "{range}");
            assert_eq!(refused.split_whitespace().find(|text| matches(text)), None, "{range}");
        }
    }

    #[test]
    fn only_a_range_is_a_constraint() {
        for range in ["1.x", "*", "v1.2.*", ">=1.0.0", "=1.2", "1 - 2", "1.0.0 || 2.0.0"] {
            assert!(is_constraint(range), "{range}");
        }
        let endless = "1.x ||".repeat(500) + "1.x";
        for name in ["", "1.2", "v1.2.3", "main", "HEAD", "release-1.x", "1.x ||", ">=1,", ">=1<2", "é", &endless] {
            assert!(!is_constraint(name), "{name}");
        }
    }

    #[test]
    fn the_highest_match_wins() {
        let tags = ["latest", "v1.9.0", "v1.10.0", "1.10.0+again", "1.11.0-rc.1", "2.0.0"];
        let highest = |range| Constraint::parse(range).unwrap().highest(tags.map(|tag| (tag, tag)));
        assert_eq!((highest("1.x"), highest("3.x")), (Some("v1.10.0"), None));
    }
}
