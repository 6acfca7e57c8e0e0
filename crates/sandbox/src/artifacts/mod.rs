//! Servers for what is not in Git: a chart repository that also serves plain files, and a real OCI registry.

mod api;
mod archive;
mod charts;
mod registry;
mod tokens;
mod web;

pub use api::{ApiServer, Asked};
pub use archive::{chart_archive, sha256, tar_gz};
pub use charts::ChartRepository;
pub use registry::{Login, NEXT_PASSWORD, PASSWORD, Registry, TAR_GZ_LAYER};
pub use web::{Reply, Served, WebServer};

/// For every server here.
pub const USERNAME: &str = "deployer";
