//! Turns pinned sources into manifests.
