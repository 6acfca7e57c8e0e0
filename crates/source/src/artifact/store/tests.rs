use std::fs;
use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use tar::EntryType::{self, Directory, Fifo, GNULongName, Link, Regular, Symlink};
use tar::{Builder, Header};
use tempfile::TempDir;

use super::unpack::{Packing, unpack};
use crate::artifact::lead::Setback;

/// Each entry has a kind, a name and its content or target. The builder's own checks are bypassed.
fn tar(entries: &[(EntryType, &str, &str)]) -> Vec<u8> {
    let mut archive = Builder::new(Vec::new());
    for (kind, name, text) in entries {
        let (target, content) = if matches!(kind, Link | Symlink) { (*text, "") } else { ("", *text) };
        let mut header = Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.as_old_mut().linkname[..target.len()].copy_from_slice(target.as_bytes());
        header.set_entry_type(*kind);
        header.set_mode(0o4755);
        header.set_size(content.len() as u64);
        header.set_cksum();
        archive.append(&header, content.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap()
}

/// The files are in `root` within the returned folder.
fn unpacked(archive: &[u8], packing: Packing) -> Result<TempDir, String> {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("archive"), archive).unwrap();
    let outcome = unpack(&folder.path().join("archive"), packing, &folder.path().join("root"));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2, "something was written beside the root");
    match outcome {
        Ok(_) => Ok(folder),
        Err(Setback::Unusable(flaw)) => Err(flaw),
        Err(other) => panic!("{other:?}"),
    }
}

#[test]
fn files_folders_and_inner_links_are_unpacked() {
    let archive = tar(&[
        (Regular, "._web", "litter"),
        (Directory, "./web/", ""),
        (Regular, "web/Chart.yaml", "first"),
        (Regular, "web/Chart.yaml", "second"),
        (Link, "web/copy", "web/Chart.yaml"),
        (Symlink, "web/a/b/link", "../../copy"),
        (Regular, r"web\templates\cm.yaml", "windows"),
    ]);
    let folder = unpacked(&archive, Packing::Chart).unwrap();
    let read = |path| fs::read_to_string(folder.path().join("root").join(path)).unwrap();
    assert_eq!(["Chart.yaml", "a/b/link", "templates/cm.yaml"].map(read), ["second", "second", "windows"]);
}

#[test]
fn nothing_leaves_the_folder() {
    let cases: [(&[_], _); 9] = [
        (&[(Regular, "../out", "x")], "leads out"),
        (&[(Regular, "a/../../out", "x")], "leads out"),
        (&[(Symlink, "link", "..")], "may lead out"),
        (&[(Symlink, "link", "/")], "may lead out"),
        (&[(Symlink, "here", "."), (Symlink, "link", "here/..")], "may lead out"),
        (&[(Symlink, "here", "."), (Symlink, "here/link", "..")], "names that clash"),
        (&[(Link, "link", "../archive")], "leads out"),
        (&[(Symlink, "soft", "file"), (Link, "hard", "soft")], "broken link"),
        (&[(Fifo, "pipe", "")], "no plain file"),
    ];
    for (entries, expected) in cases {
        let flaw = unpacked(&tar(entries), Packing::Tar).unwrap_err();
        assert!(flaw.contains(expected), "{entries:?}: {flaw}");
    }
}

#[test]
fn damaged_and_oversized_archives_are_refused() {
    let gzip = |plain: &[u8]| {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        encoder.write_all(plain).unwrap();
        encoder.finish().unwrap()
    };
    // Gzip members may be joined, which makes a bomb cheap to build.
    let announced = |size| {
        let mut header = Header::new_gnu();
        header.set_path("big").unwrap();
        header.set_size(size);
        header.set_cksum();
        [gzip(header.as_bytes()), gzip(&[0; 1 << 20]).repeat(40)].concat()
    };
    let two_files = tar(&[(Regular, "a/one", "x"), (Regular, "a/two", &"x".repeat(2000))]);
    let mut bad_checksum = gzip(&two_files);
    *bad_checksum.iter_mut().nth_back(5).unwrap() ^= 1;
    let cases = [
        (announced(40 << 20), Packing::Tar, "200 times its size"),
        (announced(200 << 20), Packing::Tar, "more than 128 MiB"),
        (tar(&[(GNULongName, "name", &"x".repeat(2 << 20))]), Packing::Tar, "unpacks to more"),
        (tar(&[(Directory, "a", "")])[..512].repeat(50_001), Packing::Tar, "50000 entries"),
        (two_files[..2000].to_vec(), Packing::Tar, "is damaged"),
        (bad_checksum, Packing::Tar, "is damaged"),
        (Vec::new(), Packing::Tar, "is damaged"),
        (two_files, Packing::Chart, "no Chart.yaml"),
    ];
    for (archive, packing, expected) in cases {
        let flaw = unpacked(&archive, packing).expect_err(expected);
        assert!(flaw.contains(expected), "{expected}: {flaw}");
    }
}
