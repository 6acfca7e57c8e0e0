//! The demo's web UI.

use std::path::Path;

use anyhow::Context;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use headway_sandbox::{Launch, Objects, Step, build_ui};

use super::examples::NAMESPACE;
use super::say;

/// For a program that was built without Node.js. The rest of the demo works without the UI.
pub async fn build_if_missing(launch: &Launch) {
    if !headway_ui::FILES.is_empty() || headway_ui::is_skipped() {
        return;
    }
    // The program may have been built on another machine, or from a checkout that is gone.
    if !Path::new(headway_ui::SOURCES).is_dir() {
        return say("The demo goes on without the web UI: this program was built without Node.js.");
    }
    let step = Step::begin("Building the web UI");
    match build_ui(Path::new(headway_ui::SOURCES), &launch.folder.join("ui-build"), &launch.ui_dir(), false).await {
        Ok(()) => step.done(),
        Err(error) => say(&format!("The demo goes on without the web UI: {error}")),
    }
}

pub async fn admin_password(objects: &Objects) -> anyhow::Result<String> {
    let secret = objects.get("Secret", NAMESPACE, "argocd-initial-admin-secret").await?.unwrap_or_default();
    let encoded = secret["data"]["password"].as_str().context("Headway has made no password for admin")?;
    Ok(String::from_utf8(STANDARD.decode(encoded)?)?)
}
