//! Versions as values with methods. Reading and ordering them is left to the model.

use std::cmp::Ordering;
use std::fmt;

use headway_model::semver;

use super::Type::{self, Text};
use super::{Call, Function, fixed, unsupported};
use crate::error::Outcome;
use crate::value::{IntType, Value};

pub static TABLE: &[Function] = &[
    fixed("semver", &[Text], |c| Version::parse(&c.text(0)).map(Value::from)),
    fixed("semverCompare", &[Text, Text], |c| {
        let range = semver::Constraint::parse(&c.text(0));
        let range = range.ok_or_else(|| fault!("improper constraint; the range comes first, such as \">=1.2\""))?;
        Ok(range.matches(&Version::parse(&c.text(1))?.rank).into())
    }),
];

pub static METHODS: &[Function] = &[
    fixed("Major", &[], |c| Ok(number(version(c, 0)?.numbers[0]))),
    fixed("Minor", &[], |c| Ok(number(version(c, 0)?.numbers[1]))),
    fixed("Patch", &[], |c| Ok(number(version(c, 0)?.numbers[2]))),
    fixed("Prerelease", &[], |c| Ok(version(c, 0)?.pre_release.as_str().into())),
    fixed("Metadata", &[], |c| Ok(version(c, 0)?.metadata.as_str().into())),
    fixed("Original", &[], |c| Ok(version(c, 0)?.original.as_str().into())),
    fixed("String", &[], |c| Ok(version(c, 0)?.to_string().into())),
    fixed("Compare", &[Type::Version], |c| Ok(Value::int(order(c)? as i64))),
    fixed("Equal", &[Type::Version], |c| Ok(order(c)?.is_eq().into())),
    fixed("LessThan", &[Type::Version], |c| Ok(order(c)?.is_lt().into())),
    fixed("LessThanEqual", &[Type::Version], |c| Ok(order(c)?.is_le().into())),
    fixed("GreaterThan", &[Type::Version], |c| Ok(order(c)?.is_gt().into())),
    fixed("GreaterThanEqual", &[Type::Version], |c| Ok(order(c)?.is_ge().into())),
    fixed("IncMajor", &[], |c| next(c, |[major, _, _], _| [major.saturating_add(1), 0, 0])),
    fixed("IncMinor", &[], |c| next(c, |[major, minor, _], _| [major, minor.saturating_add(1), 0])),
    fixed("IncPatch", &[], |c| {
        next(c, |[major, minor, patch], is_release| [major, minor, patch.saturating_add(is_release.into())])
    }),
    unsupported("SetPrerelease SetMetadata"),
];

#[derive(PartialEq)]
pub struct Version {
    pub original: String,
    numbers: [u64; 3],
    pre_release: String,
    metadata: String,
    rank: semver::Version,
}

impl Version {
    fn parse(text: &str) -> Outcome<Self> {
        let rank = semver::Version::parse(text).ok_or_else(|| fault!("invalid semantic version"))?;
        let (rest, metadata) = text.split_once('+').unwrap_or((text, ""));
        let (core, pre_release) = rest.split_once('-').unwrap_or((rest, ""));
        let mut parts = core.trim_start_matches('v').split('.');
        let numbers = std::array::from_fn(|_| parts.next().and_then(|part| part.parse().ok()).unwrap_or(0));
        Ok(Self { original: text.into(), numbers, pre_release: pre_release.into(), metadata: metadata.into(), rank })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [major, minor, patch] = self.numbers;
        write!(formatter, "{major}.{minor}.{patch}")?;
        let suffixes = [('-', &self.pre_release), ('+', &self.metadata)];
        suffixes
            .iter()
            .filter(|(_, text)| !text.is_empty())
            .try_for_each(|(sign, text)| write!(formatter, "{sign}{text}"))
    }
}

impl From<Version> for Value {
    fn from(version: Version) -> Self {
        Self::Version(version.into())
    }
}

fn version<'a>(call: &Call<'a>, place: usize) -> Outcome<&'a Version> {
    if let Some(Value::Version(version)) = call.arguments.get(place) {
        Ok(version)
    } else {
        Err(fault!("expected a version"))
    }
}

fn number(number: u64) -> Value {
    Value::Int(number.try_into().unwrap_or(i64::MAX), IntType::Uint64)
}

fn order(call: &Call) -> Outcome<Ordering> {
    Ok(version(call, 0)?.rank.cmp(&version(call, 1)?.rank))
}

fn next(call: &Call, advance: fn([u64; 3], bool) -> [u64; 3]) -> Outcome<Value> {
    let version = version(call, 0)?;
    let [major, minor, patch] = advance(version.numbers, version.pre_release.is_empty());
    let prefix = if version.original.starts_with('v') { "v" } else { "" };
    Version::parse(&format!("{prefix}{major}.{minor}.{patch}")).map(Value::from)
}
