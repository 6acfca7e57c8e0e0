//! A check holds only for the `helm` that it has rendered with.

use std::process::Stdio;
use std::time::Duration;

use headway_plan::check::{Finding, Subject, Topic};
use tokio::process::Command;

/// The major version in the Dockerfile.
const HELM: &str = "4";
const PATIENCE: Duration = Duration::from_secs(10);

/// A `helm` that is missing or broken is reported by the sources that need it.
pub(super) async fn judge() -> Option<Finding> {
    let mut command = Command::new("helm");
    command.args(["version", "--short"]).stdin(Stdio::null()).kill_on_drop(true);
    let output = tokio::time::timeout(PATIENCE, command.output()).await.ok()?.ok()?;
    of_helm(&String::from_utf8_lossy(&output.stdout))
}

fn of_helm(version: &str) -> Option<Finding> {
    let major: u32 = version.strip_prefix('v')?.split('.').next()?.parse().ok()?;
    let message = format!("this check used Helm {major}, and Helm {HELM} renders some charts differently");
    (major.to_string() != HELM).then(|| Subject::new("Program", "", "helm").finding(Topic::Tools, message))
}

#[test]
fn only_another_helm_than_the_images_is_noted() {
    let (_, version) = include_str!("../../../../Dockerfile").split_once("HELM_VERSION=").unwrap();
    assert_eq!([of_helm(&format!("v{version}")), of_helm("")], [None, None]);
    assert!(of_helm("v3.19.0+g3d8990f\n").unwrap().message.contains("used Helm 3,"));
}
