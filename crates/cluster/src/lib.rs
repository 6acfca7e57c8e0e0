//! Discovery, watches and writes on a Kubernetes cluster.
//!
//! [`Api`] speaks HTTP to the API server, and [`mirror`] turns a list and a watch into a stream of changes.
//! [`Cluster`] builds on both: it knows which kinds are served, shares one watch of each kind among all
//! Applications, and feeds the replies to our own writes into those watches' caches.

mod api;
mod cluster;
mod collection;
mod connect;
mod discovery;
mod error;
mod kind_watch;
mod mirror;
mod scan;
mod schemas;
mod store;
mod stored;
mod writes;

pub use api::{Api, Path, Reply};
pub use cluster::Cluster;
pub use collection::{Update, follow_collection};
pub use connect::{ConnectError, connect};
pub use discovery::{Discovery, Served};
pub use error::ApiError;
pub use kind_watch::Subscription;
pub use scan::TrackedKinds;
pub use store::{Lookup, WatchState};
pub use stored::{ResourceVersion, StoredObject};
pub use writes::{WriteOptions, Written};
