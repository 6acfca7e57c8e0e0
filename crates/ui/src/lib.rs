//! The web UI's files, which `build.rs` makes from `ui/`. Only the program depends on this, so a change rebuilds little.

/// Each file's path and content. Empty if the UI was not built.
pub static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// Where the sources were when this was built.
pub const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../ui");

/// Whether it was left out on purpose.
pub fn is_skipped() -> bool {
    matches!(env!("HEADWAY_UI_MODE").as_bytes(), b"skip")
}
