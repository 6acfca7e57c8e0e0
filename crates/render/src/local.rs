//! Working trees that stand for repositories.

use std::path::PathBuf;
use std::sync::Arc;

use headway_model::{Digester, normalize_repo_url};
use headway_source::Folder;

use crate::job::Pinned;

/// What a working tree reports in place of a commit id.
pub(crate) const REVISION: &str = "local";

pub(crate) struct WorkingTrees(Vec<(String, Pinned)>);

impl WorkingTrees {
    pub fn new(folders: &[(String, PathBuf)]) -> Self {
        let pin = |(url, folder): &(String, PathBuf)| {
            let id = Digester::default().part(REVISION).part(folder.as_os_str().as_encoded_bytes()).finish();
            let files = Arc::new(Folder::new(folder.clone(), id));
            (normal_form(url), Pinned { revision: REVISION.into(), files, origin: id, id })
        };
        Self(folders.iter().map(pin).collect())
    }

    pub fn only(url: &str, pinned: Pinned) -> Self {
        Self(vec![(normal_form(url), pinned)])
    }

    pub fn get(&self, url: &str) -> Option<&Pinned> {
        self.0.iter().find(|(known, _)| *known == normal_form(url)).map(|(_, pinned)| pinned)
    }
}

fn normal_form(url: &str) -> String {
    normalize_repo_url(url.trim().trim_end_matches('/'))
}
