//! Recognises failures of trust and of login, which have a remedy that Git cannot know.

use crate::Remote;
use crate::address::Transport;

/// The cause with its remedy, if Git failed for such a reason.
pub(super) fn explain(stderr: &str, remote: &Remote) -> Option<String> {
    // What the server says is not to be believed.
    let lines = || stderr.lines().filter(|line| !line.starts_with("remote:"));
    let says = |signs: &[&str]| lines().any(|line| signs.iter().any(|sign| line.contains(sign)));
    let (host, with) = (remote.host(), with(remote));
    let ssh_host = remote.port().filter(|port| *port != 22).map_or(host.clone(), |port| format!("[{host}]:{port}"));
    Some(if says(&["HOST IDENTIFICATION HAS CHANGED", "REVOKED HOST KEY"]) {
        format!(
            "the SSH host key of {ssh_host} has changed, so this may be another server; \
             if its operator confirms the new key, replace the entry in argocd-ssh-known-hosts-cm"
        )
    } else if says(&["Host key verification failed"]) {
        format!(
            "the SSH host key of {ssh_host} is unknown; \
             verify what `ssh-keyscan` prints for it, and add that to argocd-ssh-known-hosts-cm"
        )
    } else if says(&["Load key \"client.key\""]) {
        format!("cannot log in {with}: its sshPrivateKey is not a private key that SSH can read")
    } else if says(&["client.crt", "client.key", "X.509 key or certificate", "client certificate"]) {
        format!("cannot log in {with}: its tlsClientCertData and tlsClientCertKey are no PEM certificate and its key")
    } else if says(&[
        "certificate verification failed",
        "SSL certificate problem",
        "server verification failed",
        "ca.crt",
    ]) {
        format!("the certificate of {host} is not trusted; add its authority to argocd-tls-certs-cm")
    } else if says(&["response 407", "code 407", "error: 407"]) {
        "the proxy refuses the login; check the user and password in `proxy`".to_owned()
    } else if says(&["unable to access 'https:"]) && says(&TLS_BREAKS) {
        format!(
            "the server ends a connection made {with}; \
             if it wants a client certificate, set tlsClientCertData and tlsClientCertKey"
        )
    } else if says(&REFUSALS) {
        login_failure(remote)
    } else if matches!(remote.transport(), Transport::Web(_)) && says(&["' not found"]) || says(&HIDDEN) {
        format!("the repository is not found {with}; correct the URL, or {}", remedy(remote))
    } else if says(&["uploadpack.allowfilter"]) {
        "it is Headway's own copy of a repository; name the repository itself".to_owned()
    } else {
        return None;
    })
}

const REFUSALS: [&str; 6] = [
    "could not read Username",
    "could not read Password",
    "Authentication failed",
    "returned error: 401",
    "returned error: 403",
    "Permission denied (",
];
/// Which of these a refused client certificate gives depends on the TLS library, and on timing.
const TLS_BREAKS: [&str; 9] = [
    "TLS fatal alert",
    " alert ",
    "ertificate is required",
    "getpeername() failed",
    "reset by peer",
    "Broken pipe",
    "Error in the push function",
    "Error in the pull function",
    "non-properly terminated",
];
/// How the forges answer over SSH for a repository that the key does not open.
const HIDDEN: [&str; 2] = ["Repository not found", "could not be found or you don't have permission"];

pub(crate) fn login_failure(remote: &Remote) -> String {
    format!("authentication failed {}; {}", with(remote), remedy(remote))
}

fn with(remote: &Remote) -> String {
    match &remote.access().credential {
        Some(credential) => format!("with the Secret {:?}", credential.secret),
        None if remote.login().is_some() => "with the credential in the URL".to_owned(),
        None => "without a credential, as no repository Secret matches this URL and project".to_owned(),
    }
}

fn remedy(remote: &Remote) -> &'static str {
    match (&remote.access().credential, remote.transport()) {
        (Some(credential), Transport::Ssh) if credential.ssh_private_key.is_empty() => "give it an sshPrivateKey",
        (Some(credential), Transport::Web(_)) if !credential.ssh_private_key.is_empty() => {
            "use an SSH URL with its SSH key"
        }
        (None, _) if remote.login().is_none() => "add a repository Secret",
        _ => "check that the credential is current and may read the repository",
    }
}
