//! The generators that ask a service: SCM provider, pull request and plugin.
//!
//! - `repositories`, `pull_requests` and `plugin` are the generators: they filter, and make the parameters.
//! - `services` knows each Git host's API, and `connect` logs in to it with what `references` reads.
//! - `api` makes the requests, and `paging` reads whole lists. A list that may be incomplete is an error, since
//!   the Applications of what it lacks would be deleted.
//! - `memory` holds what lasts between calls: answers with their ETags, and rate limits (`rate_limit`).

mod api;
mod caller;
mod connect;
mod error;
mod memory;
mod paging;
mod plugin;
mod pull_requests;
mod rate_limit;
mod references;
mod repositories;
mod services;

use std::time::Duration;

use headway_model::application_set::{PluginGenerator, PullRequestGenerator, ScmProviderGenerator};
use headway_source::{AppTokens, Timing};
use regex::Regex;
use serde_json::{Map, Value};

pub use self::caller::{Caller, Objects, Options, Reading, Stored};
use self::connect::{Connector, Defaults};
pub use self::error::HostedError;
use self::memory::Memory;

const TIME_LIMIT: Duration = Duration::from_mins(10);
/// For one list, and for all that a generator gives.
const MAX_ITEMS: usize = 50_000;

type Result<T> = std::result::Result<T, HostedError>;
type Parameters = Map<String, Value>;

/// Asks the services. One serves all sets, for the life of the process.
pub struct Hosted {
    memory: Memory,
    app_tokens: AppTokens,
    defaults: Defaults,
}

impl Default for Hosted {
    fn default() -> Self {
        Self { memory: Memory::default(), app_tokens: AppTokens::new(timing()), defaults: Defaults::of_this_process() }
    }
}

impl Hosted {
    /// The parameters of each repository or branch, without `values`.
    pub async fn scm_provider(&self, generator: &ScmProviderGenerator, caller: &Caller<'_>) -> Result<Vec<Parameters>> {
        in_time(repositories::generate(generator, Connector::new(self, caller)?)).await
    }

    /// The parameters of each pull request, without `values`.
    pub async fn pull_requests(
        &self,
        generator: &PullRequestGenerator,
        caller: &Caller<'_>,
    ) -> Result<Vec<Parameters>> {
        in_time(pull_requests::generate(generator, Connector::new(self, caller)?)).await
    }

    /// The parameters that the plugin answers, without `values`.
    pub async fn plugin(&self, generator: &PluginGenerator, caller: &Caller<'_>) -> Result<Vec<Parameters>> {
        in_time(plugin::generate(generator, caller, &self.memory)).await
    }
}

/// Boxes the work, which is too large for the stack of a caller that recurses.
fn in_time<T>(work: impl Future<Output = Result<T>>) -> impl Future<Output = Result<T>> {
    let work = Box::pin(work);
    async {
        let too_slow = "the service took more than ten minutes to answer in full; check it, or narrow the generator";
        tokio::time::timeout(TIME_LIMIT, work).await.map_err(|_| HostedError::new(too_slow))?
    }
}

fn timing() -> Timing {
    Timing { silence: Duration::from_secs(30), transfer: Duration::from_mins(2), ..Timing::default() }
}

/// The regular expression of a filter. One that is not set passes everything.
struct Pattern(Option<Regex>);

impl Pattern {
    fn new(field: &str, text: Option<&str>) -> Result<Self> {
        let invalid = |error: regex::Error| {
            let (text, cause) = (text.unwrap_or_default(), error.to_string());
            let cause = cause.rsplit("error: ").next().unwrap_or_default();
            HostedError::new(format!("the {field} {text:?} is no regular expression: {cause}; correct it"))
        };
        text.map(Regex::new).transpose().map(Self).map_err(invalid)
    }

    fn passes(&self, text: &str) -> bool {
        self.0.as_ref().is_none_or(|regex| regex.is_match(text))
    }

    fn passes_any(&self, texts: &[String]) -> bool {
        self.0.is_none() || texts.iter().any(|text| self.passes(text))
    }
}

fn shortened(sha: &str, length: usize) -> String {
    sha.chars().take(length).collect()
}

fn texts<const N: usize>(parameters: [(&str, String); N]) -> Parameters {
    parameters.into_iter().map(|(name, text)| (name.to_owned(), text.into())).collect()
}

#[cfg(test)]
mod tests;
