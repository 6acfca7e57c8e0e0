//! What `targetRevision` may say, and what a listing of refs makes of it.

use std::collections::HashMap;
use std::fmt;

use headway_model::Digest;
use headway_model::semver::{self, Constraint, Version};

use crate::Remote;

/// The full id of a commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CommitId(pub(crate) gix::ObjectId);

impl CommitId {
    /// Reads 40 hexadecimal digits.
    pub fn parse(text: &str) -> Option<Self> {
        (text.len() == 40).then(|| gix::ObjectId::from_hex(text.as_bytes()).ok().map(Self))?
    }

    pub fn short(&self) -> String {
        self.0.to_hex_with_len(7).to_string()
    }
}

impl fmt::Display for CommitId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// The id of an annotated tag's own object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TagId(pub(crate) gix::ObjectId);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Revision {
    /// It cannot move, so once it is on disk it needs no network.
    Commit(CommitId),
    /// A range of tags, `HEAD`, a ref by short or full name, or failing those an abbreviated commit id.
    Name(Name),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Name {
    text: Box<str>,
    /// Empty unless the text is a range.
    tag_prefix: Box<str>,
}

impl Revision {
    /// `tag_prefix` goes before a version and before the tags of a range. It has no bearing on other names.
    pub fn new(text: &str, tag_prefix: &str) -> Self {
        let name = |text: &str, tag_prefix: &str| Self::Name(Name { text: text.into(), tag_prefix: tag_prefix.into() });
        match text.trim() {
            "" => name("HEAD", ""),
            text if let Some(commit) = CommitId::parse(text) => Self::Commit(commit),
            text if semver::is_constraint(text) => name(text, tag_prefix),
            text if Version::parse(text).is_some() => name(&format!("{tag_prefix}{text}"), ""),
            text => name(text, ""),
        }
    }
}

impl fmt::Display for Revision {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Commit(commit) => commit.fmt(formatter),
            Self::Name(name) => name.text.fmt(formatter),
        }
    }
}

/// The repository answered, and has no commit for the revision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unresolved {
    EmptyRepository,
    NoDefaultBranch,
    NotFound,
    NoMatchingTag,
    Ambiguous,
    NotACommit,
    Sha256,
}

impl Unresolved {
    pub fn explain(self, remote: &Remote, revision: &Revision) -> String {
        let cause = match self {
            Self::EmptyRepository => "the repository is empty; push a commit",
            Self::NoDefaultBranch => "its default branch does not exist; name a branch in `targetRevision`",
            Self::NotFound => "there is no such branch, tag or commit; push it, or correct `targetRevision`",
            Self::NoMatchingTag => match revision {
                Revision::Name(Name { tag_prefix, .. }) if !tag_prefix.is_empty() => &format!(
                    "no tag that begins with \"{tag_prefix:.200}\" is in this range; \
                     push one, or correct `targetRevision` or `tagPrefix`"
                ),
                _ => "no tag is in this range; push one, or correct `targetRevision`",
            },
            Self::Ambiguous => "several commits begin with these digits; write the full commit id",
            Self::NotACommit => "it names an object that is not a commit; correct `targetRevision`",
            Self::Sha256 => "repositories with SHA-256 object ids are not supported yet",
        };
        format!("cannot resolve revision \"{revision:.200}\" of {remote}: {cause}")
    }
}

/// What to look for on disk, and to fetch if it is not there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Ref { name: String, commit: CommitId, tag: Option<TagId> },
    Commit(CommitId),
    Abbreviated(gix::hash::Prefix),
}

impl Target {
    pub fn tag(&self) -> Option<TagId> {
        match self {
            Self::Ref { tag, .. } => *tag,
            Self::Commit(_) | Self::Abbreviated(_) => None,
        }
    }

    pub fn is(&self, pin: CommitId) -> bool {
        match self {
            Self::Ref { commit, .. } | Self::Commit(commit) => *commit == pin,
            Self::Abbreviated(prefix) => prefix.cmp_oid(&pin.0).is_eq(),
        }
    }
}

/// The refs of a repository at one moment, with annotated tags peeled.
pub(crate) struct Listing<'a> {
    refs: HashMap<&'a [u8], &'a [u8]>,
    /// What the annotated tags were before peeling.
    tags: HashMap<&'a [u8], &'a [u8]>,
    pub digest: Digest,
}

impl<'a> Listing<'a> {
    /// Reads the output of `git ls-remote`.
    pub fn parse(output: &'a [u8]) -> Self {
        let (mut refs, mut tags) = (HashMap::new(), HashMap::new());
        for line in output.split(|&byte| byte == b'\n') {
            let mut fields = line.splitn(2, |&byte| byte == b'\t');
            let (Some(id), Some(name)) = (fields.next(), fields.next()) else { continue };
            match name.strip_suffix(b"^{}") {
                Some(tag) => tags.extend(refs.insert(tag, id).map(|unpeeled| (tag, unpeeled))),
                None => _ = refs.entry(name).or_insert(id),
            }
        }
        Self { refs, tags, digest: Digest::of(output) }
    }

    pub fn resolve(&self, revision: &Revision) -> Result<Target, Unresolved> {
        let (name, tag_prefix) = match revision {
            Revision::Commit(commit) => return Ok(Target::Commit(*commit)),
            Revision::Name(name) => (&*name.text, &name.tag_prefix),
        };
        let range = Constraint::parse(name).filter(|_| semver::is_constraint(name));
        let name = range.as_ref().and_then(|range| self.highest_tag(range, tag_prefix)).unwrap_or(name);
        // Branches come before tags, so that pushing a tag cannot take over a protected branch's deployments.
        let prefixes: &[&str] = if name == "HEAD" { &[""] } else { &["", "refs/heads/", "refs/tags/", "refs/"] };
        for name in prefixes.iter().map(|prefix| format!("{prefix}{name}")) {
            if let Some(id) = self.refs.get(name.as_bytes()) {
                let commit = str::from_utf8(id).ok().and_then(CommitId::parse).ok_or(Unresolved::Sha256)?;
                let tag = self.tags.get(name.as_bytes()).and_then(|id| gix::ObjectId::from_hex(id).ok()).map(TagId);
                return Ok(Target::Ref { name, commit, tag });
            }
        }
        match gix::hash::Prefix::from_hex(name) {
            _ if self.refs.is_empty() => Err(Unresolved::EmptyRepository),
            Ok(prefix) if name.len() >= 7 => Ok(Target::Abbreviated(prefix)),
            _ if name == "HEAD" => Err(Unresolved::NoDefaultBranch),
            _ if range.is_some() => Err(Unresolved::NoMatchingTag),
            _ => Err(Unresolved::NotFound),
        }
    }

    /// By name. Of very many tags only the last are kept.
    pub fn tagged_commits(&self) -> Vec<(Box<str>, CommitId)> {
        const KEPT: usize = 5000;
        let tag = |(name, id): (&&[u8], &&[u8])| {
            let name = str::from_utf8(name.strip_prefix(b"refs/tags/")?).ok()?;
            Some((Box::<str>::from(name), CommitId::parse(str::from_utf8(id).ok()?)?))
        };
        let mut tags: Vec<_> = self.refs.iter().filter_map(tag).collect();
        tags.sort_unstable_by(|left, right| left.0.cmp(&right.0));
        tags.split_off(tags.len().saturating_sub(KEPT))
    }

    /// Its full name.
    fn highest_tag(&self, range: &Constraint, tag_prefix: &str) -> Option<&'a str> {
        let names = self.refs.keys().filter_map(|name| str::from_utf8(name).ok());
        let mut tags: Vec<_> =
            names.filter_map(|name| Some((name.strip_prefix("refs/tags/")?.strip_prefix(tag_prefix)?, name))).collect();
        // Between `1.0.0` and `v1.0.0` the choice must not change from one listing to the next.
        tags.sort_unstable();
        range.highest(tags)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn revisions_resolve_against_a_listing() {
        let refs = [
            ('1', "HEAD"),
            ('1', "refs/heads/main"),
            ('2', "refs/heads/2.x"),
            ('3', "refs/heads/deadbeef"),
            ('4', "refs/pull/1/head"),
            ('5', "refs/tags/main"),
            ('6', "refs/tags/v1"),
            ('7', "refs/tags/v1^{}"),
        ];
        let output: String = refs.map(|(digit, name)| format!("{}\t{name}\n", digit.to_string().repeat(40))).concat();
        let listing = Listing::parse(output.as_bytes());
        let cases = [
            ("", Ok("1")),
            ("main", Ok("1")),
            ("refs/tags/main", Ok("5")),
            ("v1", Ok("7")),
            ("2.x", Ok("2")),
            ("deadbeef", Ok("3")),
            ("refs/pull/1/head", Ok("4")),
            ("AAAAAAA", Ok("a")),
            (&"B".repeat(40), Ok("b")),
            ("aaaaaa", Err(Unresolved::NotFound)),
            ("1.2", Err(Unresolved::NotFound)),
            ("--all", Err(Unresolved::NotFound)),
            ("main~1", Err(Unresolved::NotFound)),
            ("v1.x", Ok("7")),
            (">=3.0.0 <4", Err(Unresolved::NoMatchingTag)),
        ];
        for (revision, expected) in cases {
            match (listing.resolve(&Revision::new(revision, "")), expected) {
                (Ok(target), Ok(digit)) => {
                    assert!(target.is(CommitId::parse(&digit.repeat(40)).unwrap()), "{revision}")
                }
                (resolved, expected) => assert_eq!(resolved.err(), expected.err(), "{revision}"),
            }
        }
    }

    #[test]
    fn a_range_takes_the_highest_tag_before_any_branch() {
        let refs = "heads/1.x heads/3.x heads/main heads/v1.10.0 tags/1.2 tags/v1.9.0 tags/v1.10.0 tags/v1.11.0-rc.1 \
                    tags/2.0.0 tags/v2.0.0 tags/web/v1.0.1 tags/web/v1.0.2 tags/web/nightly";
        let output: String = refs.split(' ').map(|name| format!("{}\trefs/{name}\n", "1".repeat(40))).collect();
        let cases = [
            ("1.x", "", Some("tags/v1.10.0")),
            (">=1.0.0-0 <2.0.0-0", "", Some("tags/v1.11.0-rc.1")),
            ("*", "", Some("tags/2.0.0")),
            ("1.2", "", Some("tags/1.2")),
            ("3.x", "", Some("heads/3.x")),
            ("v1.*", "web/", Some("tags/web/v1.0.2")),
            ("v1.0.1", "web/", Some("tags/web/v1.0.1")),
            ("main", "web/", Some("heads/main")),
            ("v1.9.0", "web/", None),
            ("2.x", "web/", None),
        ];
        for (text, tag_prefix, expected) in cases {
            let name = match Listing::parse(output.as_bytes()).resolve(&Revision::new(text, tag_prefix)) {
                Ok(Target::Ref { name, .. }) => Some(name),
                _ => None,
            };
            assert_eq!(name, expected.map(|name| format!("refs/{name}")), "{text} after {tag_prefix:?}");
        }
    }

    #[test]
    fn an_unusable_repository_is_told_from_a_missing_ref() {
        let head = |output: &str| Listing::parse(output.as_bytes()).resolve(&Revision::new("HEAD", ""));
        assert_eq!(head(""), Err(Unresolved::EmptyRepository));
        assert_eq!(head(&format!("{}\trefs/heads/a\n", "1".repeat(40))), Err(Unresolved::NoDefaultBranch));
        assert_eq!(head(&format!("{}\tHEAD\n", "1".repeat(64))), Err(Unresolved::Sha256));
    }
}
