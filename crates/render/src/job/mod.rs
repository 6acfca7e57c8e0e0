//! What a tool is given, and what it answers.
//!
//! A tool is a planner: it reads trees, asks for further pins, and says what to lay out and run. It does no other
//! I/O, and the programs never use the network. Whatever a [`Build`] holds is in the input digest, and nothing else.

mod build;
mod layout;
mod pins;
mod variables;

use std::sync::Arc;

use headway_model::application::Source;
use headway_model::desired::Capabilities;
use headway_model::settings::RenderSettings;
use headway_source::Files;

pub(crate) use self::build::{Argument, Build, Invocation, Program};
pub(crate) use self::layout::{Item, Layout};
pub(crate) use self::pins::{Answer, Need, Pinned, Pins};
pub(crate) use self::variables::Variables;
use crate::fault::Fault;
use crate::{Request, Surroundings};

/// How much of the repository a build is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    /// Only what the tool is known to read.
    Narrow,
    /// The narrow build failed, perhaps for want of a file.
    WholeTree,
}

/// One source at its pins. It owns what a [`Job`] borrows, so that it can pass between threads.
pub(crate) struct Order {
    /// With the overrides from its folder merged in.
    pub source: Source,
    /// From the root, which is empty.
    pub path: Vec<u8>,
    pub pinned: Pinned,
    pub request: Arc<Request>,
    pub surroundings: Surroundings,
    pub variables: Variables,
    pub pins: Arc<Pins>,
}

impl Order {
    pub fn job(&self, scope: Scope) -> Job<'_> {
        Job {
            source: &self.source,
            path: &self.path,
            files: &self.pinned.files,
            request: &self.request,
            variables: &self.variables,
            capabilities: &self.surroundings.capabilities,
            settings: &self.surroundings.settings.rendering,
            scope,
            order: self,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    /// With the overrides from its folder merged in.
    pub source: &'a Source,
    /// The source's folder, which exists. The root is empty, as it is for every `chart` source.
    pub path: &'a [u8],
    pub files: &'a Arc<dyn Files>,
    pub request: &'a Request,
    pub variables: &'a Variables,
    pub capabilities: &'a Arc<Capabilities>,
    pub settings: &'a RenderSettings,
    pub scope: Scope,
    order: &'a Order,
}

impl Job<'_> {
    /// The files of the source with this `ref`, written without the `$`.
    pub fn reference(&self, name: &str) -> Result<Arc<dyn Files>, Fault> {
        self.order.pins.reference(name)
    }

    /// [`Fault::Pending`] until it is pinned, and then the tool plans again; so it should ask for all that it can
    /// before it gives up. [`Fault::Pin`] if it cannot be pinned.
    pub fn pin(&self, need: Need) -> Result<Pinned, Fault> {
        self.order.pins.ask(need)
    }

    /// The URL of the repository that a chart dependency calls `@name`.
    pub fn repository_named(&self, name: &str) -> Option<String> {
        self.order.surroundings.repositories.url_named(name, &self.request.project).map(str::to_owned)
    }
}
