//! Runs a command against the repository's server, logged in.

use headway_model::repository::Credential;
use tokio::process::Command;

use super::gate::Gate;
use super::github::Installed;
use super::keys::KeyFolder;
use super::login::{self, Login};
use super::process::Limits;
use super::{Client, Git, GitError, GitErrorKind};
use crate::Remote;
use crate::address::Transport;
use crate::http::{self, Http, Request};

/// A command that takes the repository's address between its options and its operands.
pub(super) struct Call<'a> {
    pub git_dir: &'a std::path::Path,
    pub options: &'a [&'a str],
    pub operands: &'a [String],
    pub gate: &'a Gate,
    pub limits: Limits,
}

impl Git {
    /// The `Authorization` header for the repository's HTTP server.
    pub async fn authorization(&self, remote: &Remote) -> Result<Option<String>, GitError> {
        let credential = remote.access().credential.as_ref();
        if let Some(Credential { secret, unsupported, .. }) = credential
            && let Some(key) = unsupported.first()
        {
            return Err(GitError::denied(format!(
                "the Secret {secret:?} sets `{key}`, a way to log in that is not supported; \
                 use a password or token, an SSH key or a GitHub App"
            )));
        }
        match credential {
            _ if !matches!(remote.transport(), Transport::Web(_)) => Ok(None),
            Some(Credential { github_app: Some(app), secret, password, bearer_token, .. })
                if password.is_empty() && bearer_token.is_empty() =>
            {
                let token = self.tokens.get(&Installed::on_repository(app, remote)).await.map_err(|cause| {
                    GitError::denied(format!("the GitHub App in the Secret {secret:?} got no token: {cause}"))
                })?;
                Ok(Some(http::basic("x-access-token", token.expose())))
            }
            _ => Ok(login::authorization(remote)),
        }
    }

    /// Where the repository was last found on its server.
    pub fn address(&self, remote: &Remote) -> String {
        self.moved.get(&(remote.key(), remote.address())).unwrap_or_else(|| remote.address())
    }
}

impl Client<'_> {
    pub(super) async fn call(self, call: Call<'_>) -> Result<Vec<u8>, GitError> {
        let Self { git, remote, .. } = self;
        let authorization = git.authorization(remote).await?;
        let login = Login::new(remote, authorization.as_deref()).map_err(GitError::denied)?;
        let mut outcome = self.call_at(&git.address(remote), &call, &login).await;
        if login.forbids_redirects && outcome.as_ref().is_err_and(|error| error.cause.contains("returned error: 30")) {
            let address = self.follow_redirects(authorization.as_deref()).await?;
            outcome = self.call_at(&address, &call, &login).await;
            git.moved.insert((remote.key(), remote.address()), address);
        }
        if let Err(error) = &outcome {
            git.moved.remove(&(remote.key(), remote.address()));
            let app = remote.access().credential.as_ref().and_then(|credential| credential.github_app.as_ref());
            if let (Some(app), GitErrorKind::Denied) = (app, error.kind) {
                git.tokens.doubt(&Installed::on_repository(app, remote), git.timing.repair_pause);
            }
        }
        outcome
    }

    async fn call_at(self, address: &str, call: &Call<'_>, login: &Login) -> Result<Vec<u8>, GitError> {
        let mut command = self.command(call.git_dir);
        command.args(call.options).args(["--", address]).args(call.operands);
        self.run_logged_in(command, login, call.gate, call.limits).await
    }

    /// Asks an SSH server where its LFS files are, and for a pass to them. The answer is JSON.
    pub async fn authenticate_lfs(self) -> Result<Vec<u8>, GitError> {
        self.git.authorization(self.remote).await?;
        let login = Login::new(self.remote, None).map_err(GitError::denied)?;
        let (destination, path) = self.remote.ssh_destination();
        // Some servers give the command to a shell and others take it as it is, so no quoting suits all.
        if !path.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/._-~+".contains(&byte)) {
            return Err(GitError::denied("over SSH the repository's path may hold only letters, digits and /._-~+"));
        }
        let mut command = Command::new("/bin/sh");
        command.env_clear().envs(self.git.inherited.iter().cloned());
        command.args(["-c", r#"exec $GIT_SSH_COMMAND -- "$@""#, "ssh", &destination]);
        command.args(["git-lfs-authenticate", &path, "download"]);
        let silence = self.git.timing.silence;
        let limits = Limits { deadline: silence, silence, output_bytes: 1 << 20 };
        self.run_logged_in(command, &login, &self.git.healthy, limits).await
    }

    async fn run_logged_in(
        self,
        mut command: Command,
        login: &Login,
        gate: &Gate,
        limits: Limits,
    ) -> Result<Vec<u8>, GitError> {
        command.envs(login.environment.iter().cloned()).env("GIT_CONFIG_COUNT", login.settings.len().to_string());
        for (index, (name, value)) in login.settings.iter().enumerate() {
            command.env(format!("GIT_CONFIG_KEY_{index}"), name).env(format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        let pass = gate.enter(self.queued).await;
        let keys = (!login.files.is_empty()).then(|| KeyFolder::new(&self.git.root, &login.files)).transpose();
        let keys = keys.map_err(|error| GitError::no_answer(format!("cannot write to the data folder: {error}")))?;
        if let Some(keys) = &keys {
            command.current_dir(keys.path());
        }
        self.run(pass, command, limits).await
    }

    /// The repository's address after the redirects, if that is on the same server.
    async fn follow_redirects(self, authorization: Option<&str>) -> Result<String, GitError> {
        const REFS: &str = "/info/refs";
        let start = format!("{}{REFS}?service=git-upload-pack", self.remote.address().trim_end_matches('/'));
        let start = url::Url::parse(&start).map_err(GitError::no_answer)?;
        let http = Http::new(self.remote.access(), self.git.timing).map_err(GitError::denied)?;
        let request = Request::get(start.clone()).authorization(authorization);
        let response = http.send(request).await.map_err(GitError::no_answer)?;
        match http::shown(response.url()).strip_suffix(REFS) {
            Some(address) if response.url().origin() == start.origin() => Ok(address.to_owned()),
            Some(address) => Err(GitError::denied(format!(
                "it redirects to {address:.200}, and a credential goes only to its own server; use that URL instead"
            ))),
            None => Err(GitError::denied("it redirects to a page that is no repository; check the URL and credential")),
        }
    }
}
