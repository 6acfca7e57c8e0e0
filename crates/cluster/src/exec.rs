//! Runs a credential provider, with a deadline and a limit on its output.

use std::io;
use std::path::Path;
use std::process::{Output, Stdio};
use std::time::Duration;

use headway_model::Time;
use headway_model::cluster::{CLOUD_AUTH_COMMAND, ExecProvider};
use rustix::process::{Pid, Signal, kill_process_group};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{Child, Command};

const DEADLINE: Duration = Duration::from_secs(30);
const MAX_OUTPUT_BYTES: usize = 1 << 20;

/// The `status` of an `ExecCredential`.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Issued {
    pub token: Option<String>,
    pub client_certificate_data: Option<String>,
    pub client_key_data: Option<String>,
    pub expiration_timestamp: Option<Time>,
}

/// `cluster` is what the provider is told of the cluster, if it asks. The error quotes no argument and no variable.
pub(crate) async fn run(provider: &ExecProvider, cluster: &Value) -> Result<Issued, String> {
    let outcome = match tokio::time::timeout(DEADLINE, output_of(provider, cluster)).await {
        Ok(Ok(output)) if output.status.success() => read_credential(&output.stdout),
        Ok(Ok(output)) => Err(describe_failure(provider, &output)),
        Ok(Err(error)) if error.kind() == io::ErrorKind::NotFound => {
            Err(format!("is not installed. {}", provider.install_hint).trim_end_matches(['.', ' ', '\n']).to_owned())
        }
        Ok(Err(error)) => Err(format!("failed: {error}")),
        Err(_) => Err(format!("did not finish in {} s", DEADLINE.as_secs())),
    };
    outcome.map_err(|cause| format!("the credential provider `{}` {cause}", provider.command))
}

fn is_our_own(provider: &ExecProvider) -> bool {
    Path::new(&provider.command).file_name().is_some_and(|name| name == CLOUD_AUTH_COMMAND)
}

async fn output_of(provider: &ExecProvider, cluster: &Value) -> io::Result<Output> {
    let mut info =
        json!({"apiVersion": provider.api_version, "kind": "ExecCredential", "spec": {"interactive": false}});
    if provider.provide_cluster_info {
        info["spec"]["cluster"] = cluster.clone();
    }
    let is_ours = is_our_own(provider);
    let mut command = Command::new(if is_ours { std::env::current_exe()? } else { provider.command.clone().into() });
    command
        .args(is_ours.then_some("k8s-auth"))
        .args(provider.args.iter().map(|arg| arg.expose()))
        .envs(provider.env.iter().map(|(name, value)| (name, value.expose())))
        .env("KUBERNETES_EXEC_INFO", info.to_string())
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        // What another program says there may hold a credential.
        .stderr(if is_ours { Stdio::piped() } else { Stdio::null() })
        .process_group(0);
    let mut running = Running(command.spawn()?);
    let (stdout, stderr) = tokio::try_join!(read_all(running.0.stdout.take()), read_all(running.0.stderr.take()))?;
    Ok(Output { status: running.0.wait().await?, stdout, stderr })
}

/// Ends a program that is given up on, and whatever it started.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(group) = self.0.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}

async fn read_all(pipe: Option<impl AsyncRead + Unpin>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some(pipe) = pipe
        && pipe.take(MAX_OUTPUT_BYTES as u64 + 1).read_to_end(&mut bytes).await? > MAX_OUTPUT_BYTES
    {
        return Err(io::Error::other(format!("it printed over {} MiB", MAX_OUTPUT_BYTES >> 20)));
    }
    Ok(bytes)
}

fn describe_failure(provider: &ExecProvider, output: &Output) -> String {
    // Status 2 is a mistake in the arguments, which the message would quote.
    match String::from_utf8_lossy(&output.stderr).trim() {
        said if is_our_own(provider) && output.status.code() == Some(1) => {
            format!("failed: {}", said.trim_start_matches("error: "))
        }
        _ => format!("failed ({}); run it in Headway's container to see why", output.status),
    }
}

fn read_credential(stdout: &[u8]) -> Result<Issued, String> {
    #[derive(Deserialize)]
    struct ExecCredential {
        status: Issued,
    }
    let is_set = |text: &Option<String>| text.as_ref().is_some_and(|text| !text.is_empty());
    match serde_json::from_slice(stdout) {
        Ok(ExecCredential { status }) if is_set(&status.token) || is_set(&status.client_certificate_data) => Ok(status),
        _ => Err("did not print an ExecCredential with a token or a client certificate".to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use headway_model::repository::Sensitive;

    use super::*;

    fn shell(script: &str) -> ExecProvider {
        ExecProvider {
            command: "sh".to_owned(),
            args: ["-c", script].map(Sensitive::new).into(),
            env: [("TOKEN".to_owned(), Sensitive::new("swordfish"))].into(),
            provide_cluster_info: true,
            ..ExecProvider::default()
        }
    }

    #[tokio::test]
    async fn a_provider_gets_its_environment_and_the_clusters_info() {
        let script = r#"case $KUBERNETES_EXEC_INFO in *far.example*) echo '{"status": {"token": "'$TOKEN'"}}';; esac"#;
        let issued = run(&shell(script), &json!({"server": "https://far.example"})).await;
        assert_eq!(issued.ok().and_then(|issued| issued.token).as_deref(), Some("swordfish"));
    }

    #[tokio::test]
    async fn a_failure_is_described_without_the_providers_words() {
        let missing =
            ExecProvider { command: "/no/such/program".to_owned(), install_hint: "Ask ops.".to_owned(), ..shell("") };
        let cases = [
            (shell("echo $TOKEN; echo $TOKEN >&2; exit 1"), "failed (exit status: 1)"),
            (shell("echo $TOKEN"), "did not print an ExecCredential"),
            (shell("yes $TOKEN"), "printed over 1 MiB"),
            (missing, "is not installed. Ask ops"),
        ];
        for (provider, expected) in cases {
            let message = run(&provider, &Value::Null).await.err().unwrap();
            assert!(message.contains(expected) && !message.contains("swordfish"), "{message}");
        }
    }
}
