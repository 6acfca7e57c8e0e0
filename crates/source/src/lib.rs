//! Resolves revisions to pins and fetches them.
