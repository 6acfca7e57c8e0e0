//! What to lay out and what to run.

use std::fmt;
use std::sync::Arc;

use headway_model::desired::Capabilities;
use headway_model::{Digest, Digester};

use super::Layout;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Program {
    Helm,
    /// With the `kustomize.version` that `kustomize.path.<version>` names. Empty for the one on `PATH`.
    Kustomize(String),
}

impl Program {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Helm => "helm",
            Self::Kustomize(_) => "kustomize",
        }
    }
}

impl fmt::Display for Program {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Argument {
    Text(String),
    /// The flag once for each API of the destination. Those can be thousands, and so can the builds that wait.
    EachApi {
        flag: String,
        of: Arc<Capabilities>,
    },
}

impl<T: Into<String>> From<T> for Argument {
    fn from(text: T) -> Self {
        Self::Text(text.into())
    }
}

/// One run of a program. Paths in its arguments are relative to `folder`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Invocation {
    pub program: Program,
    pub arguments: Vec<Argument>,
    /// The working folder, within the layout.
    pub folder: Vec<u8>,
    /// Besides `PATH`, `HOME`, `TMPDIR` and Helm's folders, which cannot be replaced.
    pub environment: Vec<(String, String)>,
    /// What the program may run, by name, from `PATH`.
    pub helpers: Vec<Program>,
}

impl Invocation {
    pub fn new(program: Program, folder: &[u8], arguments: impl IntoIterator<Item: Into<Argument>>) -> Self {
        let arguments = arguments.into_iter().map(Into::into).collect();
        Self { program, arguments, folder: folder.to_vec(), environment: Vec::new(), helpers: Vec::new() }
    }

    pub fn spelled_out(&self) -> Vec<String> {
        let spell = |argument: &Argument| match argument {
            Argument::Text(text) => vec![text.clone()],
            Argument::EachApi { flag, of } => of.api_versions.iter().map(|api| format!("{flag}={api}")).collect(),
        };
        self.arguments.iter().flat_map(spell).collect()
    }

    pub fn programs(&self) -> impl Iterator<Item = &Program> {
        std::iter::once(&self.program).chain(&self.helpers)
    }
}

pub(crate) struct Build {
    pub layout: Layout,
    /// They may change the laid-out files. The last one prints the manifests.
    pub steps: Vec<Invocation>,
}

impl Build {
    /// Covers all but the programs' versions.
    pub fn digest(&self) -> Digest {
        let list = |digester: Digester, items: Vec<&str>| {
            items.iter().fold(digester.part(items.len().to_le_bytes()), Digester::part)
        };
        let mut digester = Digester::default().part(self.layout.digest());
        for step in &self.steps {
            digester = list(digester.part(&step.folder), step.programs().map(Program::name).collect());
            digester = list(digester, step.spelled_out().iter().map(String::as_str).collect());
            digester = list(digester, step.environment.iter().flat_map(|(name, value)| [&**name, value]).collect());
        }
        digester.finish()
    }
}
