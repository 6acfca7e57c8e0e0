//! Who is calling, and what they may do.

use headway_controller::Handle;

use crate::api::{Code, Result};

/// What Argo CD's policy lines are about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    Accounts,
    Applications,
    ApplicationSets,
    Certificates,
    Clusters,
    Exec,
    GpgKeys,
    Logs,
    Projects,
    Repositories,
}

#[derive(Clone, Debug, Default)]
pub struct Caller {
    /// For the record of who made a change. Empty where nobody is logged in.
    pub username: String,
}

pub struct Authenticator {
    _controller: Handle,
}

impl Authenticator {
    pub fn new(controller: Handle) -> Self {
        Self { _controller: controller }
    }

    pub async fn authenticate(&self, _token: Option<&str>) -> Result<Caller> {
        Err(Code::Unauthenticated.error("no session information"))
    }

    pub fn allows(&self, _caller: &Caller, _resource: Resource, _action: &str, _object: &str) -> bool {
        false
    }
}
