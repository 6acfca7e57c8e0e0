//! Everything that one plan is made from.

use std::sync::Arc;

use headway_model::desired::{Desired, RenderFailure, Rendered};
use headway_model::settings::Settings;
use jiff::Timestamp;

use crate::admission::Admission;
use crate::comparison::Comparison;
use crate::dependencies::Unmet;
use crate::notice::Notice;

pub struct Observed<'a> {
    pub now: Timestamp,
    pub settings: &'a Settings,
    pub admission: &'a Admission,
    /// What the spec's sources declare.
    pub desired: &'a Desired,
    /// That, against the cluster. None while either side has yet to be read.
    pub comparison: Option<&'a Comparison>,
    /// What the operation under way applies, which may be another revision.
    pub sync_inputs: SyncInputs<'a>,
    /// Whether the Applications that share a repository with this one have caught up with it. Until then we
    /// cannot know whether an object has left Git or has moved to one of them.
    pub peers_caught_up: bool,
    /// Why the destination cluster cannot be reached, if it cannot.
    pub destination_outage: Option<&'a str>,
    /// What `headway/depends-on` holds it for.
    pub unmet_dependency: Option<&'a Unmet>,
    /// Further conditions to report.
    pub notices: &'a [Notice],
}

#[derive(Clone, Copy)]
pub enum SyncInputs<'a> {
    Pending,
    Failed(&'a RenderFailure),
    Ready(&'a Rendered, &'a Comparison),
}

impl<'a> Observed<'a> {
    pub(crate) fn rendered(&self) -> Option<&'a Arc<Rendered>> {
        self.desired.outcome.as_ref()?.as_ref().ok()
    }

    /// The newest render and its comparison, unless a newer one is on its way.
    pub(crate) fn latest(&self) -> Option<(&'a Rendered, &'a Comparison)> {
        Some((&**self.rendered().filter(|_| self.desired.settled)?, self.comparison?))
            .filter(|_| self.destination_outage.is_none())
    }
}
