//! What an Application's sources declare, as far as it is known.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::application::SourceType;
use crate::{Digest, Manifest};

/// The latest answer to "what should this Application deploy?".
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Desired {
    /// None until the first answer. It is kept while a newer one is being worked out.
    pub outcome: Option<Result<Arc<Rendered>, RenderFailure>>,
    /// False while a new feed or a refresh waits for its listing, or a newer pin is being rendered.
    pub settled: bool,
    /// Set while a repository is unreachable or overdue and its last pins stay in force.
    pub outage: Option<String>,
}

/// A complete, successful read of every source. Nothing else may cause a deletion.
#[derive(Clone, Debug, PartialEq)]
pub struct Rendered {
    /// The pin of each source, in the order of the sources.
    pub revisions: Vec<String>,
    /// The tool that rendered each source, in the same order.
    pub source_types: Vec<SourceType>,
    /// The input digest: a commit that touches nothing that the sources read leaves it alone.
    pub digest: Digest,
    /// Covers every pin, those of dependencies and remote bases too, and nothing of the cluster or the settings.
    pub pins: Digest,
    pub further_pins: Vec<FurtherPin>,
    pub manifests: Arc<[Manifest]>,
}

/// The pin of an input that a source leads to and that can move, such as a remote base on a branch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct FurtherPin {
    /// Without credentials.
    pub url: String,
    /// Tells it from others at that URL, as a chart's name does.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    pub revision: String,
    pub pin: String,
}

/// Why the sources could not be read, in words for the Application's status.
#[derive(Clone, Debug, PartialEq)]
pub struct RenderFailure {
    pub message: String,
    /// True for an outage, false for a fault of the inputs.
    pub transient: bool,
}

/// What a destination cluster offers, as Helm's `.Capabilities` and plugins see it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Capabilities {
    /// Such as `1.34.3`. Empty where there is no cluster, and the tool's own default applies.
    pub kube_version: String,
    /// Both `group/version` and `group/version/Kind`, sorted.
    pub api_versions: Vec<String>,
}
