//! A local Kubernetes control plane with a simulated node, for the demo and the tests.
//!
//! - [`Sandbox`] runs the real etcd, kube-apiserver and kube-controller-manager, which [`tools`] finds or installs.
//! - [`Node`] stands in for everything that would run containers. None runs.
//! - [`Objects`] reads and writes objects of any kind as JSON.
//! - [`User`] is an identity whose requests are in the audit log.
//! - [`git`] makes repositories and serves them over HTTP.
//! - [`artifacts`] serves charts and plain files, and runs an OCI registry.
//! - [`Relay`] stands in front of a server, and can be cut or stalled.
//! - [`faults`] has a proxy that makes the API server misbehave, and a disk that can be filled.
//! - [`Product`] is a `headway serve` process.
//!
//! Whatever is started here stops when its owner is dropped, or dies. Every future may be cancelled.

pub mod artifacts;
mod audit;
mod control_plane;
mod error;
pub mod faults;
pub mod git;
mod interrupts;
mod node;
mod objects;
mod ports;
mod process;
mod product;
mod progress;
mod relay;
mod rsa;
mod sandbox;
mod scratch;
pub mod tools;
mod ui;
mod user;
mod wait;

pub use audit::{AuditMark, AuditedRequest, RecordedWrite};
pub use error::{Error, Result};
pub use interrupts::{Interrupt, Interrupts};
pub use node::Node;
pub use objects::Objects;
pub use process::{Process, Signal};
pub use product::{Launch, Product, probe, request, search_path};
pub use progress::Step;
pub use relay::Relay;
pub use rsa::RsaKey;
pub use sandbox::{Endpoint, Sandbox};
pub use scratch::Scratch;
pub use ui::build_ui;
pub use user::User;
