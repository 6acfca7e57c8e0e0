//! One entry of the store. It serves exactly the files that were unpacked, or says that it is damaged.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use headway_model::{Digest, Digester};
use serde::{Deserialize, Serialize};
use tokio::sync::{Mutex, watch};

use super::Download;
use super::unpack::{MAX_FILE_BYTES, Packing, unpack};
use crate::artifact::lead::Setback;
use crate::{EntryKind, Files, Folder, ObjectId, SnapshotError, Tree};

const FILES: &str = "files";
pub(super) const SEAL: &str = "seal";
const BLOCK_BYTES: u64 = 4096;

pub(in crate::artifact) struct Stored {
    pub(super) path: PathBuf,
    /// Names the download, by its digest.
    pub(super) content: String,
    /// Held by whoever downloads the entry.
    pub(super) turn: Arc<Mutex<()>>,
    survey: OnceLock<Survey>,
    is_damaged: AtomicBool,
    alarm: watch::Sender<()>,
}

/// Written with the entry. Its time of modification is when the entry was last known to be in use.
#[derive(Serialize, Deserialize, PartialEq, Eq)]
pub(super) struct Seal {
    /// Of every name, kind and content.
    digest: String,
    pub size: u64,
}

impl Seal {
    pub fn of(entry: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(entry.join(SEAL)).ok()?).ok()
    }

    pub fn touch(entry: &Path) {
        // It only orders the removals.
        let _ = File::open(entry.join(SEAL)).and_then(|file| file.set_modified(SystemTime::now()));
    }
}

/// A folder that has been read to the end. As it keeps its listings, a file that is lost later cannot go unnoticed.
struct Survey {
    folder: Folder,
    checksums: HashMap<ObjectId, Digest>,
    seal: Seal,
}

impl Survey {
    fn take(root: PathBuf, identity: Digest) -> Result<Self, SnapshotError> {
        let (folder, mut checksums) = (Folder::new(root, identity), HashMap::new());
        let (mut whole, mut size, mut trees) = (Digester::default(), 2 * BLOCK_BYTES, vec![folder.root()?]);
        while let Some(tree) = trees.pop() {
            for entry in tree.entries() {
                // An id stands for the path.
                whole = whole.part(entry.id).part([entry.kind as u8, u8::from(entry.is_executable)]);
                size += BLOCK_BYTES;
                if entry.kind == EntryKind::Folder {
                    trees.push(folder.tree(entry.id)?);
                } else {
                    let content = folder.read(entry.id, MAX_FILE_BYTES)?;
                    let checksum = Digest::of(&content);
                    checksums.insert(entry.id, checksum);
                    (whole, size) = (whole.part(checksum), size + content.len() as u64);
                }
            }
        }
        Ok(Self { folder, checksums, seal: Seal { digest: whole.finish().to_string(), size } })
    }
}

impl Stored {
    pub(super) fn new(path: PathBuf, content: &str, alarm: watch::Sender<()>) -> Self {
        let (turn, survey) = Default::default();
        Self { path, content: content.to_owned(), turn, survey, is_damaged: false.into(), alarm }
    }

    pub fn digest(&self) -> Digest {
        Digest::of(&self.content)
    }

    pub fn is_damaged(&self) -> bool {
        self.is_damaged.load(Ordering::SeqCst)
    }

    pub(super) fn is_ready(&self) -> bool {
        self.survey.get().is_some() && !self.is_damaged()
    }

    /// Whether the entry on disk is as it was sealed, in which case it is ready. Blocks.
    pub(super) fn check(&self) -> bool {
        let Some(seal) = Seal::of(&self.path) else { return false };
        let survey = Survey::take(self.path.join(FILES), self.digest()).ok().filter(|survey| survey.seal == seal);
        let Some(survey) = survey else { return false };
        Seal::touch(&self.path);
        self.survey.get_or_init(|| survey);
        self.is_damaged.store(false, Ordering::SeqCst);
        true
    }

    /// Replaces whatever is on disk, and returns the room that the entry takes. Blocks.
    pub(super) fn install(&self, download: Download, packing: Packing) -> Result<u64, Setback> {
        let lost = || Setback::Outage("the data folder lost files while they were unpacked".to_owned());
        let staged = download.staging.path().join("entry");
        let files = unpack(&download.path(), packing, &staged.join(FILES))?;
        let survey = Survey::take(staged.join(FILES), self.digest()).ok();
        let seal = survey.filter(|survey| survey.checksums.len() == files).ok_or_else(lost)?.seal;
        fs::write(staged.join(SEAL), serde_json::to_vec(&seal).map_err(io::Error::from)?)?;
        // Usually there is nothing to move away.
        let _ = fs::rename(&self.path, download.staging.path().join("damaged"));
        // Another process that shares the folder may have been quicker, with the same files.
        let moved = fs::rename(&staged, &self.path);
        if self.check() { Ok(seal.size) } else { Err(moved.map_or_else(Setback::from, |()| lost())) }
    }

    fn survey(&self) -> Result<&Survey, SnapshotError> {
        self.survey.get().ok_or(SnapshotError::Damaged)
    }

    fn report_damage(&self) -> SnapshotError {
        if !self.is_damaged.swap(true, Ordering::SeqCst) {
            self.alarm.send_replace(());
        }
        SnapshotError::Damaged
    }
}

impl Files for Stored {
    fn root(&self) -> Result<Arc<Tree>, SnapshotError> {
        self.survey()?.folder.root()
    }

    fn tree(&self, id: ObjectId) -> Result<Arc<Tree>, SnapshotError> {
        self.survey()?.folder.tree(id)
    }

    fn read(&self, id: ObjectId, limit: u64) -> Result<Vec<u8>, SnapshotError> {
        let survey = self.survey()?;
        match (survey.folder.read(id, limit), survey.checksums.get(&id)) {
            (Ok(content), Some(checksum)) if Digest::of(&content) == *checksum => Ok(content),
            (Err(error @ SnapshotError::TooLarge { .. }), _) | (Err(error), None) => Err(error),
            _ => Err(self.report_damage()),
        }
    }
}
