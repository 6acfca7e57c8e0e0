//! Builds the web UI from its sources, with a Node.js that is installed if need be.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use crate::scratch::create_folder;
use crate::tools::Toolbox;
use crate::{Process, Result};

const LIMIT: Duration = Duration::from_secs(10 * 60);

/// `work` gets a copy of the sources with their libraries, and `out` the files to serve.
pub async fn build_ui(sources: &Path, work: &Path, out: &Path, with_tests: bool) -> Result<()> {
    let mut node = Command::new(Toolbox::from_env().node().await?);
    node.arg(sources.join("bundle.js")).args([work, out]).args(with_tests.then_some("--with-tests"));
    create_folder(work)?;
    Process::spawn("the build of the web UI", node, &work.with_extension("log"))?.success_within(LIMIT).await
}
