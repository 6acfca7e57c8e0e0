//! Tests that keep the manual in step with the program, and its pages with each other.

use std::fs;
use std::path::{Path, PathBuf};

use clap::CommandFactory;

use crate::{Cli, reference};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn pages_in(folder: &Path) -> Vec<PathBuf> {
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

/// The lines outside blocks of code.
fn prose(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    text.split("```").step_by(2).flat_map(str::lines).map(str::to_owned).collect()
}

fn links(page: &Path) -> Vec<String> {
    let text: String = prose(page).join("\n").split('`').step_by(2).collect();
    let targets = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
    targets.filter(|target| !target.contains("://")).map(str::to_owned).collect()
}

fn has_anchor(page: &Path, anchor: &str) -> bool {
    let mut headings = prose(page).into_iter().filter(|line| line.starts_with('#'));
    headings.any(|line| reference::anchor(line.trim_start_matches('#').trim()) == anchor)
}

#[test]
fn the_command_reference_is_current() {
    let committed = fs::read_to_string(root().join("docs/commands.md")).unwrap();
    assert!(
        committed == reference::page(&Cli::command()),
        "docs/commands.md is out of date; run `cargo run --quiet -- reference > docs/commands.md`"
    );
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for page in [pages_in(&root()), pages_in(&root().join("docs"))].concat() {
        for link in links(&page) {
            let (file, anchor) = link.split_once('#').unwrap_or((link.as_str(), ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            if !(target.exists() && (anchor.is_empty() || has_anchor(&target, anchor))) {
                broken.push(format!("{}: {link}", page.file_name().unwrap().to_string_lossy()));
            }
        }
    }
    assert!(broken.is_empty(), "these links lead nowhere: {broken:#?}");
}

#[test]
fn the_table_of_contents_has_every_page() {
    let listed = links(&root().join("docs/README.md"));
    let pages = pages_in(&root().join("docs"));
    let names = pages.iter().map(|page| page.file_name().unwrap().to_string_lossy().into_owned());
    let missing: Vec<_> = names.filter(|name| name != "README.md" && !listed.contains(name)).collect();
    assert!(missing.is_empty(), "docs/README.md does not list {missing:?}");
}
