//! Argo CD's resources and settings as types, and manifests read as Kubernetes reads them.
//!
//! Nothing here does I/O or reads a clock.

#[macro_use]
mod lossless;

pub mod application;
pub mod application_set;
pub mod cluster;
pub mod crds;
pub mod desired;
mod digest;
mod glob;
mod go;
mod manifest;
pub mod names;
mod object;
pub mod project;
mod read;
mod repo_url;
pub mod repository;
pub mod semver;
pub mod settings;
pub mod signatures;
mod tracking;
pub mod yaml;

pub use digest::{Digest, Digester};
pub use glob::{Glob, InvalidGlob};
pub use go::{parse_duration, parse_go_bool};
pub use lossless::Unknown;
pub use manifest::{InvalidManifest, Manifest, Origin};
pub use object::{GroupKind, ObjectKey, ObjectType};
pub use read::{ReadCause, ReadError, read_manifest_stream, read_manifests};
pub use repo_url::{normalize_repo_url, redact_repo_url};
pub use tracking::{Marks, Tracking, TrackingMethod};

pub use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, Time};
