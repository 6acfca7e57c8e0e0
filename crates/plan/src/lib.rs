//! Every decision that Headway makes, as pure functions: no I/O, no clock, no async.
//!
//! [`plan`] maps an Application and what was [observed](observed::Observed) to the Application's next state and
//! the [work](work::Work) to do. Whatever makes it wait reaches the status in words.
//!
//! | Question | Module |
//! |---|---|
//! | May this spec be acted on? | [`admission`], [`policy`], [`inheritance`], [`namespaces`], [`account`] |
//! | Which objects does a render declare here? | [`target`] |
//! | Is an object what it should be, and how is it written? | [`drift`], [`diff_rules`], [`write`], [`recreate`], [`diff`] |
//! | Is it healthy? | [`health`], [`live`] |
//! | Which actions does it offer, and what do they change? | [`actions`] |
//! | How does the Application stand? | [`comparison`], `report`, [`events`] |
//! | Should a sync start, and what is its next step? | [`auto_sync`], [`sync`] |
//! | Is what it waits for done? | [`done`], [`dependencies`], [`children`], [`windows`] |
//! | How does a hook run exactly once? | [`hook`] |
//! | What goes when the Application is deleted? | [`deletion`] |
//! | What would a sync or a deletion destroy? | [`consequences`] |
//! | Which Applications does a set write, and which of them sync now? | [`set`], [`rollout`] |
//! | Which replica works on what, and have they seen the same commits? | [`shares`], [`pins`] |
//! | What would a switch from Argo CD change? | [`check`] |
//! | What is in a backup, and what does restoring it write? | [`backup`] |
//! | Does Argo CD still run, and what of it is left alone? | [`takeover`] |

pub mod account;
pub mod actions;
pub mod admission;
mod application;
pub mod auto_sync;
pub mod backup;
pub mod check;
pub mod children;
pub mod clusters;
pub mod comparison;
pub mod conceal;
pub mod consequences;
mod cron;
pub mod deletion;
pub mod delivery;
pub mod dependencies;
pub mod diff;
pub mod diff_rules;
pub mod done;
pub mod drift;
pub mod events;
pub mod health;
pub mod hook;
pub mod inheritance;
pub mod live;
pub mod namespace;
pub mod namespaces;
pub mod notice;
pub mod observed;
pub mod offline;
pub mod options;
pub mod orphans;
mod phrase;
pub mod pins;
pub mod policy;
pub mod rbac;
pub mod recreate;
mod report;
pub mod rollout;
pub mod set;
pub mod shares;
pub mod sync;
pub mod takeover;
pub mod target;
mod time;
pub mod tree;
pub mod why;
pub mod windows;
pub mod work;
pub mod write;

pub use application::{Plan, plan};

#[cfg(test)]
mod tests;
