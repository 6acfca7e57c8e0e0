//! Turns a cluster Secret into the settings of a client. No error here quotes the Secret.

use std::net::IpAddr;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use headway_model::cluster::{ClientConfig, RegisteredCluster};
use http::{HeaderValue, Uri};
use kube::config::{AuthInfo, Kubeconfig, KubeconfigError};
use kube::{Client, Config};
use serde_json::{Map, Value, json};

use crate::exec::Issued;

/// Longer than a probe waits, so that a cluster that does not answer always fails in the same words.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

/// The cluster as a kubeconfig describes it, which is also how a credential provider is told of it.
pub(crate) fn describe(cluster: &RegisteredCluster) -> Value {
    let (server, ClientConfig { tls, proxy_url, disable_compression, exec, .. }) = (&cluster.server, &*cluster.config);
    let texts = [
        ("server", if server.contains("://") { server.clone() } else { format!("https://{server}") }),
        ("tls-server-name", tls.server_name.clone()),
        ("certificate-authority-data", STANDARD.encode(&tls.authorities)),
        ("proxy-url", proxy_url.expose().to_owned()),
    ];
    let set = texts.into_iter().filter(|(_, text)| !text.is_empty());
    let mut fields: Map<_, _> = set.map(|(key, text)| (key.to_owned(), text.into())).collect();
    fields.insert("insecure-skip-tls-verify".to_owned(), tls.insecure.into());
    fields.insert("disable-compression".to_owned(), (*disable_compression).into());
    let extension = exec.as_ref().and_then(|exec| serde_json::from_str(exec.config.expose()).ok());
    fields.extend(extension.map(|config| ("config".to_owned(), config)));
    fields.into()
}

pub(crate) fn remote(cluster: &RegisteredCluster) -> Result<Config, String> {
    let settings = &cluster.config;
    let kubeconfig = json!({
        "clusters": [{"name": "it", "cluster": describe(cluster)}],
        "users": [{"name": "it", "user": {}}],
        "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
        "current-context": "it",
    });
    let kubeconfig: Kubeconfig = serde_json::from_value(kubeconfig).map_err(|_| "`config` cannot be used")?;
    let mut config = Config::try_from(kubeconfig).map_err(|error| match error {
        KubeconfigError::ParseProxyUrl(_) => "`proxyUrl`, or else HTTPS_PROXY, is not a URL",
        KubeconfigError::ParseNoProxy(_) => "the variable NO_PROXY cannot be read",
        KubeconfigError::ParseCertificates(_) => "`caData` is not PEM",
        _ => "`server` is not a URL",
    })?;
    if !matches!(config.cluster_url.scheme_str(), Some("http" | "https")) {
        return Err("`server` is not an HTTP or HTTPS URL".to_owned());
    }
    if config.root_cert.as_ref().is_some_and(Vec::is_empty) {
        return Err("`caData` holds no certificate".to_owned());
    }
    // As in Go, NO_PROXY does not override the Secret's proxy, and loopback never goes to the environment's.
    if !settings.proxy_url.is_empty() {
        config.proxy_url = settings.proxy_url.expose().parse().ok();
    } else if is_loopback(&config.cluster_url) {
        config.proxy_url = None;
    }
    config.proxy_url.iter().try_for_each(check_proxy)?;
    (config.connect_timeout, config.default_retry) = (Some(CONNECT_TIMEOUT), false);
    set_certificate(&mut config.auth_info, &settings.tls.certificate, settings.tls.key.expose())?;
    if settings.exec.is_none() {
        set_login(&mut config.auth_info, settings)?;
    }
    Ok(config)
}

/// Headway's own connection. As in Argo CD, only a token or a password in the Secret changes it.
pub(crate) fn local(own: &Config, settings: &ClientConfig) -> Result<Config, String> {
    let mut config = own.clone();
    config.connect_timeout = Some(CONNECT_TIMEOUT);
    if settings.has_login() {
        config.auth_info = AuthInfo::default();
        set_login(&mut config.auth_info, settings)?;
    }
    Ok(config)
}

/// Blocks while it reads the system's certificates.
pub(crate) fn client(mut config: Config, issued: &Issued) -> Result<Client, String> {
    let [token, certificate, key] = [&issued.token, &issued.client_certificate_data, &issued.client_key_data]
        .map(|text| text.as_deref().unwrap_or_default());
    set_token(&mut config.auth_info, token)?;
    set_certificate(&mut config.auth_info, certificate, key)?;
    Client::try_from(config).map_err(|error| match error {
        kube::Error::Auth(_) => "Headway's own credentials cannot be loaded".to_owned(),
        _ => "the CA, the client certificate, its key or `serverName` cannot be used".to_owned(),
    })
}

fn is_loopback(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

fn check_proxy(proxy: &Uri) -> Result<(), &'static str> {
    match proxy.scheme_str() {
        Some("socks5" | "socks5h") if proxy.authority().is_some_and(|authority| authority.as_str().contains('@')) => {
            Err("a SOCKS proxy with a password is not supported")
        }
        Some("http" | "https" | "socks5" | "socks5h") => Ok(()),
        _ => Err("the proxy is not an http, https or socks5 URL"),
    }
}

fn set_login(auth: &mut AuthInfo, settings: &ClientConfig) -> Result<(), String> {
    if settings.bearer_token.is_empty() && settings.has_login() {
        (auth.username, auth.password) = (Some(settings.username.clone()), Some(settings.password.expose().into()));
    }
    set_token(auth, settings.bearer_token.expose())
}

fn set_token(auth: &mut AuthInfo, token: &str) -> Result<(), String> {
    // The client would panic on it.
    HeaderValue::from_str(token).map_err(|_| "the token holds a line break or a control character")?;
    if !token.is_empty() {
        auth.token = Some(token.into());
    }
    Ok(())
}

fn set_certificate(auth: &mut AuthInfo, certificate: &str, key: &str) -> Result<(), String> {
    if certificate.is_empty() != key.is_empty() {
        return Err("a client certificate and its key must come together".to_owned());
    }
    if !certificate.is_empty() {
        let encode = |pem: &str| STANDARD.encode(format!("{}\n", pem.trim()));
        (auth.client_certificate_data, auth.client_key_data) = (Some(encode(certificate)), Some(encode(key).into()));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::net::TcpListener;

    use super::*;

    fn client_for(server: &str, config: Value) -> Result<Client, String> {
        let data = [("server".to_owned(), server.to_owned()), ("config".to_owned(), config.to_string())];
        client(remote(&RegisteredCluster::from_secret(&Default::default(), &data.into()))?, &Issued::default())
    }

    /// No API server of today accepts a password, so a socket plays both it and the proxy.
    #[tokio::test]
    async fn a_password_is_sent_through_a_socks_proxy() {
        let proxy = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("socks5://{}", proxy.local_addr().unwrap());
        let client =
            client_for("http://127.0.0.1:1/prefix", json!({"username": "a", "password": "b", "proxyUrl": url}));
        let request = http::Request::get("/version").body(Vec::new().into()).unwrap();
        tokio::spawn(async move { client.unwrap().send(request).await });

        let (mut socket, _) = proxy.accept().await.unwrap();
        let (mut greeting, mut target, mut head) = ([0; 3], [0; 10], String::new());
        socket.read_exact(&mut greeting).await.unwrap();
        socket.write_all(&[5, 0]).await.unwrap();
        socket.read_exact(&mut target).await.unwrap();
        socket.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).await.unwrap();
        while !head.ends_with("\r\n\r\n") {
            head.push(socket.read_u8().await.unwrap().into());
        }
        assert_eq!(target[4..], [127, 0, 0, 1, 0, 1]);
        assert!(head.starts_with("GET /prefix/version ") && head.contains("authorization: Basic YTpi"), "{head}");
    }

    #[tokio::test]
    async fn what_cannot_be_used_is_named_and_not_quoted() {
        let pem = STANDARD.encode("swordfish");
        let cases = [
            (json!({"bearerToken": "sword\nfish"}), "line break"),
            (json!({"proxyUrl": "ftp://me:swordfish@127.0.0.1"}), "http, https or socks5"),
            (json!({"proxyUrl": "socks5://me:swordfish@127.0.0.1"}), "SOCKS"),
            (json!({"tlsClientConfig": {"caData": pem}}), "`caData`"),
            (json!({"tlsClientConfig": {"keyData": pem}}), "together"),
            (json!({"tlsClientConfig": {"certData": pem, "keyData": pem}}), "client certificate"),
        ];
        for (config, expected) in cases {
            let message = client_for("127.0.0.1:1", config).err().unwrap();
            assert!(message.contains(expected) && !message.contains("fish"), "{message}");
        }
        assert_eq!(client_for("https://a b", json!({})).err().unwrap(), "`server` is not a URL");
    }
}
