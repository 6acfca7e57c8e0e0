use std::sync::Arc;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use parking_lot::Mutex;
use quoted_printable::ParseMode;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt as _, AsyncRead, AsyncWrite, AsyncWriteExt as _, BufReader};
use tokio_rustls::TlsAcceptor;

use super::stand_in::{Identity, listen};
use super::{Client, assert_fails};
use crate::service::{Retry, Settings};

#[derive(Clone, Copy, PartialEq)]
enum Tls {
    None,
    /// It asks for a login all the same.
    Lacking,
    Start,
    Implicit,
}

#[derive(Default)]
struct Mail {
    envelope: Vec<String>,
    data: String,
}

impl Mail {
    /// Unfolded.
    fn headers(&self) -> Vec<String> {
        let head = self.data.split_once("\r\n\r\n").unwrap().0;
        head.replace("\r\n ", " ").lines().map(str::to_owned).collect()
    }

    fn header(&self, name: &str) -> String {
        self.headers().iter().find_map(|line| line.strip_prefix(&format!("{name}: "))).unwrap().to_owned()
    }

    fn body(&self) -> String {
        let body = self.data.split_once("\r\n\r\n").unwrap().1;
        String::from_utf8(quoted_printable::decode(body, ParseMode::Strict).unwrap()).unwrap()
    }
}

type Inbox = Arc<Mutex<Vec<Mail>>>;

/// With TLS it takes mail only after a login. Returns the stream when the client asks for STARTTLS.
async fn converse<S: AsyncRead + AsyncWrite + Unpin>(stream: S, tls: Tls, is_secure: bool, inbox: &Inbox) -> Option<S> {
    let mut stream = BufReader::new(stream);
    let (mut mail, mut is_allowed, mut is_in_data) = (Mail::default(), tls == Tls::None, false);
    let login = format!("AUTH PLAIN {}", STANDARD.encode("\0cd\0s3cret"));
    let mut reply = if is_secure && tls == Tls::Start { "" } else { "220 ready\r\n" };
    loop {
        stream.write_all(reply.as_bytes()).await.ok()?;
        stream.flush().await.ok()?;
        if reply.starts_with("220 go") {
            return Some(stream.into_inner());
        }
        let mut line = String::new();
        stream.read_line(&mut line).await.ok()?;
        reply = match line.strip_suffix("\r\n")? {
            "." if is_in_data => {
                is_in_data = false;
                inbox.lock().push(std::mem::take(&mut mail));
                "250 queued\r\n"
            }
            _ if is_in_data => {
                mail.data.push_str(line.strip_prefix('.').unwrap_or(&line));
                ""
            }
            hello if hello.starts_with("EHLO") => match tls {
                Tls::None => "250 mail\r\n",
                _ if is_secure || tls == Tls::Lacking => "250-mail\r\n250 AUTH LOGIN PLAIN\r\n",
                _ => "250-mail\r\n250 STARTTLS\r\n",
            },
            "STARTTLS" => "220 go ahead\r\n",
            "QUIT" => "221 bye\r\n",
            given if given == login && (is_secure || tls == Tls::Lacking) => {
                is_allowed = true;
                "235 welcome\r\n"
            }
            given if given.starts_with("AUTH") => "535 5.7.8 bad login\r\n",
            _ if !is_allowed => "530 5.7.0 log in first\r\n",
            "RCPT TO:<gone@team.test>" => "550 5.1.1 no such user\r\n",
            "RCPT TO:<later@team.test>" => "451 4.7.1 greylisted\r\n",
            "DATA" => {
                is_in_data = true;
                "354 go on\r\n"
            }
            command => {
                mail.envelope.push(command.to_owned());
                "250 ok\r\n"
            }
        };
    }
}

async fn serve(tls: Tls, acceptor: TlsAcceptor) -> (Value, Inbox) {
    let ((listener, port), inbox) = (listen().await, Inbox::default());
    let kept = inbox.clone();
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let stream = if tls == Tls::Implicit { Some(stream) } else { converse(stream, tls, false, &inbox).await };
            let Some(stream) = stream else { continue };
            let Ok(stream) = acceptor.accept(stream).await else { continue };
            converse(stream, tls, true, &inbox).await;
        }
    });
    let config = json!({
        "host": "127.0.0.1", "port": port.to_string(), "from": "CD <cd@team.test>", "username": "cd", "password": "s3cret",
    });
    (config, kept)
}

#[tokio::test]
async fn mail_goes_over_starttls_after_a_login_and_keeps_its_text() {
    let identity = Identity::generate();
    let (mut config, inbox) = serve(Tls::Start, identity.acceptor).await;
    let client = Client::new("email", config.clone());
    let subject = "Größe ✓ ".repeat(12);
    let body = format!("first\n.\n..dots\n{}\nlast =ü", "long ".repeat(400).trim());
    let template = json!({"message": body, "email": {"subject": subject}});
    assert_fails(client.send(&template, "a@team.test").await, Retry::Soon, "argocd-tls-certs-cm");

    client.sender.set_ca_certificates(identity.by_host);
    client.send(&template, "a@team.test, Zoë <z@team.test>").await.unwrap();
    let mail = inbox.lock().pop().unwrap();
    assert_eq!(mail.envelope, ["MAIL FROM:<cd@team.test>", "RCPT TO:<a@team.test>", "RCPT TO:<z@team.test>"]);
    assert!(mail.data.is_ascii() && mail.data.lines().all(|line| line.len() <= 78), "{}", mail.data);
    assert_eq!(mail.header("From"), "\"CD\" <cd@team.test>");
    assert_eq!(mail.header("To"), "a@team.test, =?utf-8?b?Wm/Dqw==?= <z@team.test>");
    assert_eq!(mail.header("Content-Type"), "text/plain; charset=utf-8");
    let decode = |word: &str| String::from_utf8(STANDARD.decode(word.split('?').nth(3).unwrap()).unwrap()).unwrap();
    assert_eq!(mail.header("Subject").split(' ').map(decode).collect::<String>(), subject.trim());
    assert_eq!(mail.body().trim_end(), body.replace('\n', "\r\n"));

    assert_fails(client.send(&template, "gone@team.test").await, Retry::Never, "no such user");
    assert_fails(client.send(&template, "later@team.test").await, Retry::Soon, "greylisted");
    config["password"] = json!("old-s3cret");
    config["insecure_skip_verify"] = json!(true);
    assert_fails(Client::new("email", config).send(&template, "a@team.test").await, Retry::Never, "check `username`");
    assert!(inbox.lock().is_empty());
}

#[tokio::test]
async fn port_465_starts_with_tls() {
    let (mut config, inbox) = serve(Tls::Implicit, Identity::generate().acceptor).await;
    let starts_with_tls = |config: &Value| {
        let client = Client::new("email", config.clone());
        matches!(&*client.service.settings, Settings::Email(settings) if settings.starts_with_tls)
    };
    assert!(!starts_with_tls(&config));
    assert!(starts_with_tls(&json!({"host": "127.0.0.1", "port": 465, "from": "cd@team.test"})));

    config["insecure_skip_verify"] = json!(true);
    config["html"] = json!(true);
    let mut client = Client::new("email", config);
    // A test cannot listen on that port.
    let Some(Settings::Email(settings)) = Arc::get_mut(&mut client.service.settings) else { unreachable!() };
    settings.starts_with_tls = true;
    client.send(&json!({"message": "unused", "email": {"body": "<b>{{.name}}</b>"}}), "a@team.test").await.unwrap();
    let mail = inbox.lock().pop().unwrap();
    assert_eq!([mail.header("Content-Type").as_str(), mail.body().trim()], ["text/html; charset=utf-8", "<b>web</b>"]);
}

#[tokio::test]
async fn a_password_goes_without_tls_only_to_this_machine() {
    let (mut config, inbox) = serve(Tls::Lacking, Identity::generate().acceptor).await;
    let template = json!({"message": "m"});
    Client::new("email", config.clone()).send(&template, "a@team.test").await.unwrap();
    // To the resolver this is 127.0.0.1, and to the service the name of some other host.
    config["host"] = json!("127.1");
    assert_fails(Client::new("email", config).send(&template, "a@team.test").await, Retry::Never, "offers no TLS");
    assert_eq!(inbox.lock().len(), 1);
}

#[tokio::test]
async fn a_line_break_adds_neither_a_header_nor_a_recipient() {
    let (config, inbox) = serve(Tls::None, Identity::generate().acceptor).await;
    let client = Client::new("email", config);
    let template = json!({"message": "m", "email": {"subject": "fix\r\nBcc: x@team.test\n\nmore\n"}});
    client.send(&template, "A\r\nBcc: y <a@team.test>").await.unwrap();
    let mail = inbox.lock().pop().unwrap();
    assert_eq!(mail.header("Subject"), "fix Bcc: x@team.test more");
    assert!(!mail.headers().iter().any(|line| line.starts_with("Bcc")));
    assert_eq!(mail.envelope.len(), 2);
    for recipient in ["", "ops", "a@team.test\r\nRCPT TO:x@team.test"] {
        assert_fails(client.send(&template, recipient).await, Retry::Never, "no e-mail address");
    }
}
