//! Discovery, watches and writes on a Kubernetes cluster.
//!
//! [`Api`] speaks HTTP to the API server, and [`mirror`] turns a list and a watch into a stream of changes.
//! [`Cluster`] builds on both: it knows which kinds are served, shares one watch of each kind among all
//! Applications, and feeds the replies to our own writes into those watches' caches. A destination's
//! [`Contact`] says whether any of that can be trusted.

mod api;
mod census;
mod client_config;
mod cluster;
mod collection;
mod connect;
mod contact;
mod discovery;
mod echo;
mod error;
mod exec;
mod fence;
mod kind_watch;
mod link;
mod list;
mod meter;
mod mirror;
mod packed;
mod relist;
mod requests;
mod restraint;
mod scan;
mod schemas;
mod steady;
mod store;
mod stored;
mod transport;
mod writes;

pub use api::{Api, Path, Reply};
pub use census::Census;
pub use cluster::Cluster;
pub use collection::{Update, follow_collection, follow_collection_as};
pub use connect::{ConnectError, configuration, connect, connect_to};
pub use contact::Contact;
pub use discovery::{Discovery, Served};
pub use error::ApiError;
pub use fence::{Fence, Term};
pub use kind_watch::Subscription;
pub use link::WATCH_SILENCE;
pub use meter::{CacheSize, Charge, Payer, charged_to};
pub use relist::Relister;
pub use restraint::Restraint;
pub use scan::TrackedKinds;
pub use store::{Lookup, WatchState};
pub use stored::{ResourceVersion, StoredObject};
pub use writes::{WriteOptions, Written};
