//! The files of the mirrors. Everything here blocks, and only a mirror's one watcher writes to it.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// Format version 0 has SHA-1 ids and refs in files, whatever `git init` would choose on this machine.
///
/// The last value is invalid on purpose. Only the command that serves a repository reads it, and stops: so no source
/// can get at a private repository by naming the path of its mirror.
const CONFIG: &str = "[core]\n\trepositoryformatversion = 0\n\tbare = true\n[uploadpack]\n\tallowFilter = unserved\n";
const USED: &str = "headway-used";
const COLLECTED: &str = "headway-collected";

const MAX_PACKS: usize = 24;
const COLLECT_EVERY: Duration = Duration::from_hours(7 * 24);
const KEEP_UNUSED_FOR: Duration = Duration::from_hours(7 * 24);
const MAX_UNUSED_BYTES: u64 = 2 << 30;

/// Makes the mirror ready for a fetch: creates what is missing, and removes what a killed Git left behind.
pub(crate) fn prepare(mirror: &Path) -> io::Result<()> {
    fs::create_dir_all(mirror.join("objects/pack"))?;
    fs::create_dir_all(mirror.join("refs"))?;
    for (file, _) in files(mirror) {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        if [".lock", ".keep", ".new"].iter().any(|it| name.ends_with(it))
            || name.trim_start_matches('.').starts_with("tmp")
        {
            fs::remove_file(&file)?;
        }
    }
    fs::write(mirror.join("config"), CONFIG)?;
    fs::write(mirror.join("HEAD"), "ref: refs/heads/unused\n")?;
    if !mirror.join(COLLECTED).exists() {
        touch(&mirror.join(COLLECTED))?;
    }
    mark_used(mirror)
}

pub(crate) fn mark_used(mirror: &Path) -> io::Result<()> {
    touch(&mirror.join(USED))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Upkeep {
    MergePacks,
    CollectGarbage,
}

pub(crate) fn upkeep_due(mirror: &Path) -> Option<Upkeep> {
    // A mirror without the marker is being deleted or is damaged, and is best left alone.
    if age(&mirror.join(COLLECTED)).is_some_and(|age| age > COLLECT_EVERY) {
        return Some(Upkeep::CollectGarbage);
    }
    let files = files(&mirror.join("objects/pack"));
    let packs = files.iter().filter(|(file, _)| file.extension().is_some_and(|it| it == "pack")).count();
    (packs > MAX_PACKS).then_some(Upkeep::MergePacks)
}

/// Leaves refs to these objects alone, so that what no Application follows any more can be collected.
pub(crate) fn keep_only(mirror: &Path, pins: &[gix::ObjectId]) -> io::Result<()> {
    touch(&mirror.join(COLLECTED))?;
    remove(&mirror.join("packed-refs"))?;
    remove(&mirror.join("refs"))?;
    fs::create_dir_all(mirror.join("refs/pins"))?;
    pins.iter().try_for_each(|pin| fs::write(mirror.join(format!("refs/pins/{pin}")), format!("{pin}\n")))
}

/// Takes a mirror out of use in one step, and returns where it went. `unused` lists it until it is removed.
pub(crate) fn set_aside(mirror: &Path) -> io::Result<PathBuf> {
    let aside = mirror.with_extension(format!("{:016x}", fastrand::u64(..)));
    match fs::rename(mirror, &aside) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        _ => Ok(aside),
    }
}

pub(crate) fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

pub(crate) struct Unused {
    pub path: PathBuf,
    idle: Duration,
    bytes: u64,
}

pub(crate) fn unused(root: &Path, is_used: impl Fn(&Path) -> bool) -> Vec<Unused> {
    let paths = fs::read_dir(root).into_iter().flatten().flatten().map(|entry| entry.path());
    let describe = |path: PathBuf| {
        let was_set_aside = path.extension().is_some();
        let idle = age(&path.join(USED)).filter(|_| !was_set_aside).unwrap_or(Duration::MAX);
        Unused { idle, bytes: files(&path).iter().map(|(_, bytes)| bytes).sum(), path }
    };
    paths.filter(|path| !is_used(path)).map(describe).collect()
}

/// Picks those that are too old, and the oldest of the rest until they fit their allowance.
pub(crate) fn expendable(mut unused: Vec<Unused>) -> Vec<Unused> {
    unused.sort_by_key(|mirror| mirror.idle);
    let mut bytes = 0_u64;
    unused.retain(|mirror| {
        bytes = bytes.saturating_add(mirror.bytes);
        mirror.idle > KEEP_UNUSED_FOR || bytes > MAX_UNUSED_BYTES
    });
    unused
}

fn touch(file: &Path) -> io::Result<()> {
    File::create(file)?.set_modified(SystemTime::now())
}

fn age(file: &Path) -> Option<Duration> {
    Some(file.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default())
}

/// Every file below a folder, with its size.
pub(crate) fn files(folder: &Path) -> Vec<(PathBuf, u64)> {
    let (mut files, mut folders) = (Vec::new(), vec![folder.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            match entry.metadata() {
                Ok(metadata) if metadata.is_dir() => folders.push(entry.path()),
                Ok(metadata) => files.push((entry.path(), metadata.len())),
                Err(_) => {}
            }
        }
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unused_mirrors_go_when_old_or_over_their_allowance() {
        let gone = |mirrors: &[(&str, u64, u64)]| -> Vec<PathBuf> {
            let mirrors = mirrors.iter().map(|&(name, days, mib)| Unused {
                path: name.into(),
                idle: Duration::from_hours(24 * days),
                bytes: mib << 20,
            });
            expendable(mirrors.collect()).into_iter().map(|mirror| mirror.path).collect()
        };
        assert_eq!(gone(&[("old", 8, 1), ("recent", 6, 1)]), [Path::new("old")]);
        assert_eq!(gone(&[("older", 2, 1500), ("newer", 1, 1500)]), [Path::new("older")]);
    }
}
