//! The planner as a whole, driven against objects held in memory.

mod auto_sync;
mod delete_hooks;
mod deletion;
mod diff_rules;
mod hooks;
mod inherited;
mod objects;
mod own_secrets;
mod policy;
mod projects;
mod server;
mod simulation;
mod status;
mod sync;
mod takeover;
mod waits;
pub(crate) mod world;
mod writes;
