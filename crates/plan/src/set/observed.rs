//! Everything that the plan of a set is made from.

use std::collections::{BTreeMap, BTreeSet};

use headway_model::application::Application;
use headway_model::settings::Settings;
use jiff::Timestamp;

use super::Change;
use crate::admission::Unplaced;
use crate::done::Standing;
use crate::rollout::Pin;

pub struct Observed<'a> {
    pub now: Timestamp,
    pub settings: &'a Settings,
    pub generation: Generation<'a>,
    /// By name: those that the set owns, and those whose names it generates. All as they stood at one moment.
    pub applications: &'a BTreeMap<String, Standing>,
    /// The last write to each Application, where it failed.
    pub refusals: &'a BTreeMap<String, Refusal>,
    /// The names that earlier plans for these generated Applications set out to delete. An approved list shrinks as it
    /// is worked through, and the rest of it needs no new approval.
    pub condemned: &'a BTreeSet<String>,
    /// Some Application has not been compared since this process started, so its health may be long out of date.
    pub is_starting: bool,
    /// Why an Application has no project or no cluster.
    pub unplaced: &'a dyn Fn(&Application) -> Option<Unplaced>,
    /// Looks up any Application by its instance name, for `headway/depends-on`.
    pub dependency: &'a dyn Fn(&str) -> Option<Standing>,
    /// False once plans have been [unsure](super::Plan::is_unsure) for so long that it must be told.
    pub is_patient: bool,
}

pub enum Generation<'a> {
    Pending,
    Failed { reason: &'static str, message: &'a str },
    Ready(Generated<'a>),
}

/// A complete answer of every generator. Nothing else may cause a deletion.
#[derive(Default)]
pub struct Generated<'a> {
    /// In the order of their names.
    pub candidates: Vec<Candidate<'a>>,
    /// The names that the template gave to no usable Application, each with the cause.
    pub skipped: Vec<(&'a str, &'a str)>,
    /// A skipped one has no valid name, so it may stand for any that exists.
    pub lacks_a_name: bool,
    pub warnings: &'a [String],
    pub pins: Vec<Pin<'a>>,
    /// A repository is unreachable, and its last pin is in force.
    pub outage: Option<&'a str>,
}

pub struct Candidate<'a> {
    pub app: &'a Application,
    /// Against its state in [`Observed::applications`].
    pub change: &'a Change,
}

#[derive(Clone, Debug)]
pub struct Refusal {
    pub message: String,
    pub retry_at: Timestamp,
}
