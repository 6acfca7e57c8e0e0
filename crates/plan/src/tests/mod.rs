//! The planner as a whole, driven against objects held in memory.

mod auto_sync;
mod deletion;
mod histories;
mod objects;
mod policy;
mod projects;
mod server;
mod status;
mod sync;
mod takeover;
mod world;
