//! What Git is told so that it reaches one repository as its Secret asks. Nothing secret goes into an argument.

use headway_model::repository::{Access, Credential};
use url::Url;

use crate::Remote;
use crate::address::Transport;
use crate::http;

/// Files are named relative to the private folder that Git runs in, so no path needs quoting or shows in a message.
const CA: &str = "ca.crt";
const CERTIFICATE: &str = "client.crt";
const KEY: &str = "client.key";
const KNOWN_HOSTS: &str = "known_hosts";

/// A shared connection would carry one credential's login over to another.
const SSH: &str = "ssh -o BatchMode=yes -o ConnectTimeout=60 -o ServerAliveInterval=30 -o ControlPath=none \
    -o ForwardAgent=no -o UpdateHostKeys=no -o CheckHostIP=no";

#[derive(Default)]
pub(super) struct Login {
    pub environment: Vec<(&'static str, String)>,
    /// Passed in the environment.
    pub settings: Vec<(String, String)>,
    pub files: Vec<(&'static str, String)>,
    /// Git would take the credential along to any host, so it may not follow redirects by itself.
    pub forbids_redirects: bool,
}

impl Login {
    /// `authorization` is the header for an HTTP server. An error is a cause with its remedy.
    pub fn new(remote: &Remote, authorization: Option<&str>) -> Result<Self, String> {
        let mut login = Self::default();
        match remote.transport() {
            Transport::Web(url) => login.web(&url, remote.access(), authorization)?,
            Transport::Local => {}
            _ if is_proxied(remote) => {
                return Err(
                    "`proxy` works only with HTTP and HTTPS; use such a URL, or add the host to `noProxy`".into()
                );
            }
            Transport::Ssh => login.ssh(remote.access())?,
            Transport::Daemon => {}
        }
        Ok(login)
    }

    fn web(&mut self, url: &Url, access: &Access, authorization: Option<&str>) -> Result<(), String> {
        let server = url.origin().ascii_serialization();
        let mut set = |name: &str, value: &str| self.settings.push((format!("http.{server}.{name}"), value.to_owned()));
        if let Some(authorization) = authorization {
            if authorization.contains(char::is_control) {
                return Err("the token holds a line break or another control character; correct its Secret".into());
            }
            set("extraHeader", &format!("Authorization: {authorization}"));
            self.forbids_redirects = true;
        }
        if let Some(credential) = &access.credential {
            match (credential.tls_client_certificate.as_str(), credential.tls_client_key.expose()) {
                ("", "") => {}
                ("", _) | (_, "") => {
                    let secret = &credential.secret;
                    return Err(format!("the Secret {secret:?} needs both tlsClientCertData and tlsClientCertKey"));
                }
                (certificate, key) => {
                    set("sslCert", CERTIFICATE);
                    set("sslKey", KEY);
                    self.files.extend([(CERTIFICATE, plain_lines(certificate)), (KEY, plain_lines(key))]);
                    self.forbids_redirects = true;
                }
            }
        }
        if self.forbids_redirects {
            set("followRedirects", "false");
        }
        if !access.proxy.is_empty() {
            self.settings.push(("http.proxy".to_owned(), access.proxy.expose().to_owned()));
            self.environment.extend(["no_proxy", "NO_PROXY"].map(|name| (name, access.no_proxy.clone())));
        }
        if access.insecure {
            self.environment.push(("GIT_SSL_NO_VERIFY", "1".to_owned()));
        } else if let Some(authorities) = &access.ca_certificates {
            self.environment.push(("GIT_SSL_CAINFO", CA.to_owned()));
            self.files.push((CA, plain_lines(authorities)));
        }
        Ok(())
    }

    fn ssh(&mut self, access: &Access) -> Result<(), String> {
        let mut command = SSH.to_owned();
        let credential = access.credential.as_ref().filter(|credential| !credential.ssh_private_key.is_empty());
        if let Some(credential) = credential {
            self.files.push((KEY, ssh_key(credential)?));
            command += &format!(" -i {KEY} -o IdentitiesOnly=yes -o IdentityAgent=none");
        }
        if access.insecure {
            command += " -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o GlobalKnownHostsFile=/dev/null";
        } else {
            command += " -o StrictHostKeyChecking=yes";
            // With nothing set at all, as on a workstation, the machine's own files decide.
            if credential.is_some() || !access.known_hosts.is_empty() {
                self.files.push((KNOWN_HOSTS, plain_lines(&access.known_hosts)));
                command += &format!(" -o UserKnownHostsFile={KNOWN_HOSTS} -o GlobalKnownHostsFile=/dev/null");
            }
        }
        self.environment.push(("GIT_SSH_COMMAND", command));
        Ok(())
    }
}

/// The header for a password or token: the Secret's, or else the URL's. It is sent unasked.
pub(super) fn authorization(remote: &Remote) -> Option<String> {
    let in_url = remote.login();
    match &remote.access().credential {
        Some(credential) if !credential.bearer_token.is_empty() => http::authorization(credential),
        Some(Credential { username, password, .. }) if !password.is_empty() => {
            let users = [username.as_str(), in_url.as_ref().map_or("", |(user, _)| user)];
            // The forges take a token with any name.
            let user = users.into_iter().find(|user| !user.is_empty()).unwrap_or("x-access-token");
            Some(http::basic(user, password.expose()))
        }
        credential => match in_url {
            Some((user, password)) => Some(http::basic(&user, &password)),
            None => credential.as_ref().and_then(http::authorization),
        },
    }
}

fn ssh_key(credential: &Credential) -> Result<String, String> {
    /// In Base64, "openssh-key-v1" and the cipher "none".
    const OPENSSH: (&str, &str) = ("b3BlbnNzaC1rZXktdjEA", "b3BlbnNzaC1rZXktdjEAAAAABG5vbmU");
    let key = plain_lines(credential.ssh_private_key.expose());
    if key.contains("ENCRYPTED") || key.contains(OPENSSH.0) && !key.contains(OPENSSH.1) {
        return Err(format!("the SSH key in the Secret {:?} has a passphrase; store one without", credential.secret));
    }
    Ok(key)
}

/// SSH refuses a key with CRLF, or without a final line break.
fn plain_lines(text: &str) -> String {
    text.trim().lines().flat_map(|line| [line.trim(), "\n"]).collect()
}

fn is_proxied(remote: &Remote) -> bool {
    let (access, host) = (remote.access(), remote.host());
    let is_exempt = |entry: &str| {
        let domain = entry.trim().trim_start_matches('.');
        domain == "*" || host == domain || host.ends_with(&format!(".{domain}"))
    };
    !access.proxy.is_empty() && !access.no_proxy.split(',').any(is_exempt)
}

#[cfg(test)]
mod tests {
    use headway_model::repository::Sensitive;

    use super::*;

    #[test]
    fn the_secret_comes_before_the_url() {
        let header = |url, username: &str, password, token| {
            let (password, bearer_token) = (Sensitive::new(password), Sensitive::new(token));
            let credential = Credential { username: username.into(), password, bearer_token, ..Credential::default() };
            authorization(&Remote::new(url, &Access { credential: Some(credential), ..Access::default() }).unwrap())
        };
        assert_eq!(header("https://a.test/b", "", "", ""), None);
        assert_eq!(header("https://me:p%40ss@a.test/b", "", "", ""), Some(http::basic("me", "p@ss")));
        assert_eq!(header("https://me:old@a.test/b", "", "new", ""), Some(http::basic("me", "new")));
        assert_eq!(header("https://me@a.test/b", "you", "new", ""), Some(http::basic("you", "new")));
        assert_eq!(header("https://a.test/b", "", "new", ""), Some(http::basic("x-access-token", "new")));
        assert_eq!(header("https://a.test/b", "you", "new", "token").as_deref(), Some("Bearer token"));
    }

    #[test]
    fn a_proxy_is_never_silently_passed_by() {
        let login = |no_proxy: &str| {
            let access =
                Access { proxy: Sensitive::new("http://p.test"), no_proxy: no_proxy.into(), ..Access::default() };
            Login::new(&Remote::new("git@git.a.test:b", &access).unwrap(), None).map(drop)
        };
        assert!(login("").is_err() && login("t.a.test").is_err());
        assert_eq!(login("b.test, .a.test"), Ok(()));
    }
}
