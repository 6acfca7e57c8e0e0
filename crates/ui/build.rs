//! Builds the web UI under `OUT_DIR`. Where that cannot be done, Headway is built without it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let folder = |name| env::var_os(name).map(PathBuf::from).ok_or_else(|| io::Error::other(format!("no {name}")));
    let (source, out) = (folder("CARGO_MANIFEST_DIR")?.join("../../ui"), folder("OUT_DIR")?);
    println!("cargo::rerun-if-env-changed=HEADWAY_UI");
    let (mode, dist) = (env::var("HEADWAY_UI").unwrap_or_default(), out.join("dist"));
    if !["", "skip", "require"].contains(&mode.as_str()) {
        println!("cargo::error=HEADWAY_UI is {mode:?}; it may be `skip`, `require` or empty");
    }
    let mut files = String::new();
    if mode != "skip" {
        follow(&source)?;
        match bundle(&source, &out.join("work"), &dist) {
            Ok(()) => list(&dist, "", &mut files)?,
            Err(cause) => {
                // Node is often installed by adding to it.
                println!("cargo::rerun-if-env-changed=PATH");
                let level = if mode == "require" { "error" } else { "warning" };
                cause.lines().for_each(|line| println!("cargo::{level}={line}"));
            }
        }
    }
    println!("cargo::rustc-env=HEADWAY_UI_MODE={mode}");
    fs::write(out.join("files.rs"), format!("&[{files}]"))
}

/// Not the folder as a whole, since it may hold `node_modules`.
fn follow(source: &Path) -> io::Result<()> {
    for entry in fs::read_dir(source)? {
        let entry = entry?;
        if !["node_modules", "dist", "tests", "test-results"].iter().any(|name| entry.file_name() == *name) {
            println!("cargo::rerun-if-changed={}", entry.path().display());
        }
    }
    Ok(())
}

fn bundle(source: &Path, work: &Path, dist: &Path) -> Result<(), String> {
    let needs = "it needs npm and Node.js 20.19, 22.12 or later. HEADWAY_UI=skip leaves it out";
    let output = Command::new("node").arg(source.join("bundle.js")).args([work, dist]).output();
    let output = output.map_err(|cause| format!("the web UI is not built (node: {cause}); {needs}"))?;
    if output.status.success() {
        return Ok(());
    }
    Err(format!("the web UI is not built; {needs}\n{}", String::from_utf8_lossy(&output.stderr)))
}

fn list(folder: &Path, prefix: &str, files: &mut String) -> io::Result<()> {
    let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let (name, path) = (format!("{prefix}{}", entry.file_name().to_string_lossy()), entry.path());
        if path.is_dir() {
            list(&path, &format!("{name}/"), files)?;
        } else {
            files.push_str(&format!("({name:?}, include_bytes!({path:?})),\n"));
        }
    }
    Ok(())
}
