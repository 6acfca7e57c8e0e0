//! The API's operations, free of any transport: each takes a [`Call`] and a request, and returns a reply.

pub(crate) mod applications;
mod error;
mod input;
mod operation;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use headway_controller::Handle;

pub use error::{Code, Error, Result};
pub use input::Input;
pub use operation::{Empty, Items, Operation, Reply, Rule};

use crate::auth::{Authenticator, Caller, Resource};

pub struct Api {
    pub controller: Handle,
    pub auth: Authenticator,
}

impl Api {
    pub fn new(controller: Handle) -> Self {
        Self { auth: Authenticator::new(controller.clone()), controller }
    }
}

/// Everything that is served.
pub fn operations() -> Vec<Operation> {
    let topics: Vec<Vec<Operation>> = vec![applications::operations()];
    topics.into_iter().flatten().collect()
}

/// One caller's use of one operation.
#[derive(Clone)]
pub struct Call {
    pub api: Arc<Api>,
    pub caller: Arc<Caller>,
    has_asked: Arc<AtomicBool>,
}

impl Call {
    pub fn new(api: Arc<Api>, caller: Caller) -> Self {
        Self { api, caller: Arc::new(caller), has_asked: Arc::default() }
    }

    /// By the policy in force now, so that a stream follows a change to it.
    pub fn may(&self, resource: Resource, action: &str, object: &str) -> bool {
        self.has_asked.store(true, Ordering::Relaxed);
        self.api.auth.allows(&self.caller, resource, action, object)
    }

    pub fn require(&self, resource: Resource, action: &str, object: &str) -> Result<()> {
        if self.may(resource, action, object) { Ok(()) } else { Err(Error::permission_denied()) }
    }

    /// The check for the items of a list or a stream, which may have none.
    pub fn filter(&self, resource: Resource, action: &'static str) -> impl Fn(&str) -> bool + Send + Sync + use<> {
        self.has_asked.store(true, Ordering::Relaxed);
        let call = self.clone();
        move |object| call.may(resource, action, object)
    }
}
