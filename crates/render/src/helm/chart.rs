//! A chart's folder: the files that helm would load, and the charts that it already holds.

use std::sync::Arc;

use headway_source::Files;

use super::Problem;
use super::ignore::Ignore;
use super::metadata::{MAX_METADATA_BYTES, Metadata};
use crate::fault::Fault;
use crate::job::{Item, Layout};
use crate::paths::{self, Found, join, show};

const MAX_ARCHIVE_BYTES: u64 = 32 << 20;

pub(super) struct Chart {
    pub files: Arc<dyn Files>,
    pub path: Vec<u8>,
    pub metadata: Metadata,
}

/// A subchart that is committed under `charts/`.
pub(super) struct Vendored {
    /// From the chart's folder.
    pub path: Vec<u8>,
    pub is_archive: bool,
    pub metadata: Metadata,
}

impl Chart {
    pub fn open(files: &Arc<dyn Files>, path: &[u8]) -> Result<Self, Fault> {
        let mut chart = Self { files: files.clone(), path: path.to_vec(), metadata: Metadata::default() };
        chart.metadata = chart.parse(b"Chart.yaml")?.ok_or_else(|| Problem::NoChart(chart.show(b"Chart.yaml")))?;
        if let Some(dependencies) = chart.parse(b"requirements.yaml")?.and_then(|file| file.dependencies) {
            chart.metadata.dependencies = Some(dependencies);
        }
        Ok(chart)
    }

    /// With its path. Helm reads both, and the later one counts.
    pub fn lock(&self, contents: &[Vec<u8>]) -> Result<Option<(String, Metadata)>, Fault> {
        let Some(name) = contents.iter().rfind(|path| matches!(&path[..], b"Chart.lock" | b"requirements.lock")) else {
            return Ok(None);
        };
        Ok(self.parse(name)?.map(|lock| (self.show(name), lock)))
    }

    /// The files that `.helmignore` leaves in, from the chart's folder, in order.
    pub fn contents(&self) -> Result<Vec<Vec<u8>>, Fault> {
        let rules = self.read(b".helmignore", MAX_METADATA_BYTES)?.unwrap_or_default();
        let ignore = Ignore::parse(&String::from_utf8_lossy(&rules))
            .map_err(|line| Problem::IgnoreRule { file: self.show(b".helmignore"), line })?;
        let mut everything = Layout::default();
        everything.mount(b"", &self.files, &self.path)?;
        let mut folders = std::collections::HashSet::from([&b""[..]]);
        let mut contents = Vec::new();
        for (path, item) in everything.items().filter(|(path, _)| !path.is_empty()) {
            let is_folder = matches!(item, Item::Folder);
            let parent = &path[..path.iter().rposition(|&byte| byte == b'/').unwrap_or(0)];
            if !folders.contains(parent) || ignore.leaves_out(&show(path), is_folder) {
                continue;
            } else if is_folder {
                folders.insert(path);
            } else {
                contents.push(path.to_vec());
            }
        }
        Ok(contents)
    }

    pub fn vendored(&self, contents: &[Vec<u8>]) -> Result<Vec<Vendored>, Fault> {
        let mut vendored = Vec::new();
        for file in contents {
            let names: Vec<&[u8]> = file.split(|&byte| byte == b'/').collect();
            let (name, metadata) = match names[..] {
                [b"charts", [b'_' | b'.', ..], ..] => continue,
                [b"charts", name] if name.ends_with(b".tgz") => {
                    (name, self.read(file, MAX_ARCHIVE_BYTES)?.and_then(|archive| Metadata::of_archive(&archive)))
                }
                [b"charts", name, b"Chart.yaml"] => (name, self.parse(file)?),
                _ => continue,
            };
            let (path, is_archive) = (join(b"charts", name), names.len() == 2);
            vendored.extend(metadata.map(|metadata| Vendored { path, is_archive, metadata }));
        }
        Ok(vendored)
    }

    fn parse(&self, file: &[u8]) -> Result<Option<Metadata>, Fault> {
        let parsed = self.read(file, MAX_METADATA_BYTES)?.map(|content| Metadata::parse(&content)).transpose();
        Ok(parsed.map_err(|error| Problem::Unreadable { file: self.show(file), error })?)
    }

    fn read(&self, file: &[u8], limit: u64) -> Result<Option<Vec<u8>>, Fault> {
        read(&*self.files, &join(&self.path, file), limit)
    }

    fn show(&self, file: &[u8]) -> String {
        show(&join(&self.path, file))
    }
}

/// None if there is no such file.
pub(crate) fn read(files: &dyn Files, path: &[u8], limit: u64) -> Result<Option<Vec<u8>>, Fault> {
    let Found::File(id) = paths::resolve(files, path)? else { return Ok(None) };
    files.read(id, limit).map(Some).map_err(|error| match error {
        headway_source::SnapshotError::TooLarge { .. } => {
            Fault::Tool(format!("{:?} is larger than {} MiB; make it smaller", show(path), limit >> 20))
        }
        error => error.into(),
    })
}
