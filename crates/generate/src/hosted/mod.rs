//! The generators that ask a service: SCM provider, pull request and plugin.

mod caller;
mod error;

use headway_model::application_set::{PluginGenerator, PullRequestGenerator, ScmProviderGenerator};
use serde_json::{Map, Value};

pub use self::caller::{Caller, Objects, Options, Reading, Stored};
pub use self::error::HostedError;

type Generated = Result<Vec<Map<String, Value>>, HostedError>;

/// Asks the services. One serves all sets, for the life of the process.
#[derive(Default)]
pub struct Hosted {}

impl Hosted {
    /// The parameters of each repository or branch, without `values`.
    pub async fn scm_provider(&self, _: &ScmProviderGenerator, _: &Caller<'_>) -> Generated {
        Err(HostedError::new("the SCM provider generator is not supported"))
    }

    /// The parameters of each pull request, without `values`.
    pub async fn pull_requests(&self, _: &PullRequestGenerator, _: &Caller<'_>) -> Generated {
        Err(HostedError::new("the pull request generator is not supported"))
    }

    /// The parameters that the plugin answers, without `values`.
    pub async fn plugin(&self, _: &PluginGenerator, _: &Caller<'_>) -> Generated {
        Err(HostedError::new("the plugin generator is not supported"))
    }
}
