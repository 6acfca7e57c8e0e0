//! What programs printed, in one file for each key. Any of it may be lost or damaged at any time.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::time::SystemTime;

use headway_model::{Digest, Digester};
use parking_lot::Mutex;

const CHECKSUM_BYTES: usize = 32;
const BLOCK_BYTES: u64 = 4096;

#[derive(Debug, PartialEq)]
pub(crate) enum Entry {
    Printed(Vec<u8>),
    /// These inputs failed, and the whole tree did not.
    NeedsWholeTree,
}

/// Every method blocks.
pub(crate) struct Disk {
    folder: PathBuf,
    limit: u64,
    /// At least what the folder holds. None until it has been measured.
    used: Mutex<Option<u64>>,
}

impl Disk {
    pub fn new(folder: PathBuf, limit: u64) -> Self {
        Self { folder, limit, used: None.into() }
    }

    pub fn get(&self, key: Digest) -> Option<Entry> {
        let path = self.folder.join(key.to_string());
        let (file, mut content) = (File::open(&path).ok()?, Vec::new());
        (&file).take(self.limit).read_to_end(&mut content).ok()?;
        let Some(entry) = decode(key, content) else {
            tracing::warn!(file = %path.display(), "a cached render is damaged, and is made again");
            let _ = fs::remove_file(path);
            return None;
        };
        // What was used longest ago goes first.
        let _ = file.set_modified(SystemTime::now());
        Some(entry)
    }

    /// A render is good without its entry, so a failure is only logged.
    pub fn put(&self, key: Digest, entry: &Entry) {
        let (kind, body) = match entry {
            Entry::Printed(output) => (b'P', &output[..]),
            Entry::NeedsWholeTree => (b'W', &[][..]),
        };
        let size = on_disk((CHECKSUM_BYTES + 1 + body.len()) as u64);
        if size > self.limit / 4 {
            let _ = fs::remove_file(self.folder.join(key.to_string()));
            return;
        }
        let mut used = self.used.lock();
        let mut before = used.unwrap_or_else(|| self.shrink_to(self.limit));
        if before + size > self.limit {
            before = self.shrink_to(self.limit / 4 * 3);
        }
        *used = Some(before + size);
        drop(used);
        if let Err(error) = self.write(key, kind, body) {
            tracing::warn!(%error, folder = %self.folder.display(), "cannot cache a render");
            if matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded) {
                self.give_up_room();
            }
        }
    }

    /// Drops the older half, for the sake of a full disk.
    pub fn give_up_room(&self) {
        let mut used = self.used.lock();
        *used = Some(self.shrink_to(self.shrink_to(self.limit) / 2));
    }

    fn write(&self, key: Digest, kind: u8, body: &[u8]) -> io::Result<()> {
        // Rendered Secrets are in here. A temporary file is private, too.
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        [checksum(key, kind, body).as_ref(), &[kind], body].into_iter().try_for_each(|part| file.write_all(part))?;
        file.persist(self.folder.join(key.to_string())).map(drop).map_err(|failure| failure.error)
    }

    /// Returns what is left. Half-written files of a crashed process age and go like any other.
    fn shrink_to(&self, target: u64) -> u64 {
        let describe = |entry: fs::DirEntry| {
            let file = entry.metadata().ok()?;
            Some((file.modified().ok()?, on_disk(file.len()), entry.path()))
        };
        let mut files: Vec<_> =
            fs::read_dir(&self.folder).into_iter().flatten().flatten().filter_map(describe).collect();
        files.sort();
        let mut used: u64 = files.iter().map(|(_, size, _)| size).sum();
        for (_, size, path) in files {
            if used > target && fs::remove_file(path).is_ok() {
                used -= size;
            }
        }
        used
    }
}

fn on_disk(bytes: u64) -> u64 {
    bytes.max(1).next_multiple_of(BLOCK_BYTES)
}

fn checksum(key: Digest, kind: u8, body: &[u8]) -> Digest {
    Digester::default().part(key).part([kind]).part(body).finish()
}

fn decode(key: Digest, mut content: Vec<u8>) -> Option<Entry> {
    let (expected, rest) = content.split_at_checked(CHECKSUM_BYTES)?;
    let (&kind, body) = rest.split_first()?;
    match kind {
        _ if checksum(key, kind, body).as_ref() != expected => None,
        b'P' => Some(Entry::Printed(content.split_off(CHECKSUM_BYTES + 1))),
        b'W' => Some(Entry::NeedsWholeTree),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;
    use std::time::Duration;

    use super::*;

    fn key(number: u8) -> Digest {
        Digest::of([number])
    }

    #[test]
    fn a_damaged_or_misplaced_entry_is_a_miss() {
        let parent = tempfile::tempdir().unwrap();
        let disk = Disk::new(parent.path().join("cache"), 1 << 20);
        let (entry, path) = (Entry::Printed(b"kind: A".to_vec()), disk.folder.join(key(1).to_string()));
        disk.put(key(1), &entry);
        assert_eq!(disk.get(key(1)).as_ref(), Some(&entry));
        assert_eq!([&disk.folder, &path].map(|it| it.metadata().unwrap().permissions().mode() & 0o077), [0, 0]);

        let good = fs::read(&path).unwrap();
        fs::write(disk.folder.join(key(2).to_string()), &good).unwrap();
        assert_eq!(disk.get(key(2)), None);
        for damaged in [&good[..good.len() - 1], &good[..9], &[], &[&good[..], b"x"].concat()] {
            fs::write(&path, damaged).unwrap();
            assert_eq!(disk.get(key(1)), None);
        }
        fs::remove_dir_all(&disk.folder).unwrap();
        disk.put(key(1), &Entry::NeedsWholeTree);
        assert_eq!(disk.get(key(1)), Some(Entry::NeedsWholeTree));
    }

    #[test]
    fn what_was_used_longest_ago_makes_room_even_after_a_restart() {
        let folder = tempfile::tempdir().unwrap();
        let open = || Disk::new(folder.path().to_owned(), 8 * BLOCK_BYTES);
        let disk = open();
        for number in 0..8 {
            disk.put(key(number), &Entry::NeedsWholeTree);
            let file = File::open(folder.path().join(key(number).to_string())).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(number.into())).unwrap();
        }
        let disk = open();
        disk.get(key(0)).unwrap();
        disk.put(key(8), &Entry::NeedsWholeTree);
        disk.put(key(9), &Entry::Printed(vec![0; 3 * BLOCK_BYTES as usize]));
        let kept: Vec<u8> = (0..10).filter(|number| disk.get(key(*number)).is_some()).collect();
        assert_eq!(kept, [0, 3, 4, 5, 6, 7, 8]);
    }
}
