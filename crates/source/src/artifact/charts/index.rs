//! What is kept of a chart repository's index: for each version of each chart, its URL and its digest.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use headway_model::semver::Constraint;
use serde::Deserialize;

use super::yaml;
use crate::artifact::store::decompressed;

/// Before and after decompression.
pub(super) const MAX_INDEX_BYTES: u64 = 512 << 20;

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Index(pub HashMap<Box<str>, Box<[Release]>>);

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(from = "JsonRelease")]
pub(super) struct Release {
    pub version: Box<str>,
    pub url: Option<Box<str>>,
    pub digest: Option<Box<str>>,
}

impl Index {
    /// Reads YAML or JSON, gzipped or not, as a stream. The inner error says what is wrong with the index. Blocks.
    pub fn read(path: &Path) -> io::Result<Result<Self, String>> {
        let open = || io::Result::Ok(BufReader::new(decompressed(File::open(path)?)?.take(MAX_INDEX_BYTES + 1)));
        let mut text = open()?;
        if text.fill_buf().is_ok_and(|start| start.trim_ascii_start().starts_with(b"{")) {
            match serde_json::from_reader::<_, JsonIndex>(text) {
                Ok(index) => return Ok(Ok(index.into())),
                // YAML may begin with a brace too.
                Err(_) => text = open()?,
            }
        }
        let index = yaml::read(&mut text);
        Ok(if text.get_ref().limit() == 0 { Err(format!("it is over {} MiB", MAX_INDEX_BYTES >> 20)) } else { index })
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// As Helm chooses: the version that is spelt alike, or else the highest that matches it as a range.
    pub fn find(&self, name: &str, version: &str) -> Option<&Release> {
        let releases = self.0.get(name)?;
        let spelt_alike = releases.iter().find(|release| *release.version == *version);
        spelt_alike.or_else(|| Constraint::parse(version)?.highest(releases.iter().map(|it| (&*it.version, it))))
    }
}

#[derive(Deserialize)]
struct JsonIndex {
    entries: HashMap<Box<str>, Option<Vec<Option<Release>>>>,
}

#[derive(Deserialize)]
struct JsonRelease {
    version: Option<Box<str>>,
    urls: Option<Vec<Box<str>>>,
    digest: Option<Box<str>>,
}

impl From<JsonRelease> for Release {
    fn from(JsonRelease { version, urls, digest }: JsonRelease) -> Self {
        Self { version: version.unwrap_or_default(), url: urls.into_iter().flatten().next(), digest }
    }
}

impl From<JsonIndex> for Index {
    fn from(index: JsonIndex) -> Self {
        let versioned = |releases: Option<Vec<Option<Release>>>| {
            releases.into_iter().flatten().flatten().filter(|release| !release.version.is_empty()).collect()
        };
        Self(index.entries.into_iter().map(|(name, releases)| (name, versioned(releases))).collect())
    }
}
