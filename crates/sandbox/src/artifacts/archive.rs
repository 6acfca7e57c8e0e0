//! Archives made in memory.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use aws_lc_rs::digest::{SHA256, digest};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::json;
use tar::{Builder, EntryType, Header};

use crate::git::Content;
use crate::{Error, Result};

/// The same files give the same bytes.
pub fn tar_gz(files: impl IntoIterator<Item = (String, Content)>) -> Result<Vec<u8>> {
    let pack = || -> io::Result<Vec<u8>> {
        let mut archive = Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
        for (path, content) in files {
            let mut header = Header::new_gnu();
            header.set_mode(0o644);
            header.set_size(0);
            match content {
                Content::File(bytes) => {
                    header.set_size(bytes.len() as u64);
                    archive.append_data(&mut header, path, bytes.as_slice())?;
                }
                Content::Symlink(target) => {
                    header.set_entry_type(EntryType::Symlink);
                    archive.append_link(&mut header, path, target)?;
                }
                Content::Deleted => {}
            }
        }
        archive.into_inner()?.finish()
    };
    pack().map_err(Error::file("pack", Path::new("an archive")))
}

/// A packaged chart. It gets a `Chart.yaml` unless `files` has one.
pub fn chart_archive(name: &str, version: &str, files: impl IntoIterator<Item = (String, Content)>) -> Result<Vec<u8>> {
    let description = json!({"apiVersion": "v2", "name": name, "version": version});
    let mut all = BTreeMap::from([("Chart.yaml".to_owned(), Content::from(description))]);
    all.extend(files);
    tar_gz(all.into_iter().map(|(path, content)| (format!("{name}/{path}"), content)))
}

/// In hexadecimal.
pub fn sha256(content: &[u8]) -> String {
    digest(&SHA256, content).as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}
