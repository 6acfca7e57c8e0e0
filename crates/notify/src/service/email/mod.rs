//! E-mail over SMTP.

mod compose;

use std::net::IpAddr;
use std::time::Duration;

use headway_model::repository::Sensitive;
use jiff::Timestamp;
use lettre::address::Envelope;
use lettre::transport::smtp::Error as SmtpError;
use lettre::transport::smtp::authentication::{Credentials, Mechanism};
use lettre::transport::smtp::client::{AsyncSmtpConnection, Certificate, TlsParameters};
use lettre::transport::smtp::extension::ClientId;
use tokio::time::timeout;

use self::compose::{Mailbox, Message};
use super::failure::quote;
use super::fields::Fields;
use super::web::{self, or};
use super::{Failure, Sender};

const IMPLICIT_TLS_PORT: u16 = 465;
const MECHANISMS: [Mechanism; 2] = [Mechanism::Plain, Mechanism::Login];
const DEADLINE: Duration = Duration::from_mins(1);
const FAREWELL: Duration = Duration::from_secs(2);

pub(super) struct Settings {
    host: String,
    port: u16,
    pub(super) starts_with_tls: bool,
    insecure: bool,
    username: String,
    password: Sensitive,
    from: Mailbox,
    is_html: bool,
}

impl Settings {
    pub fn read(fields: &mut Fields<'_>) -> Option<Self> {
        let port: u16 = fields.required("port", Fields::number)?;
        Some(Self {
            host: fields.token("host")?.expose().to_owned(),
            port,
            starts_with_tls: port == IMPLICIT_TLS_PORT,
            insecure: fields.flag("insecure_skip_verify").unwrap_or(false),
            username: fields.text("username").trim().to_owned(),
            password: Sensitive::new(fields.text("password").trim_end_matches(['\r', '\n'])),
            from: fields.required("from", |fields, name| fields.parsed(name, "an e-mail address", Mailbox::parse))?,
            is_html: fields.flag("html").unwrap_or(false),
        })
    }

    fn failure(&self, error: &SmtpError) -> Failure {
        let words = quote(&error.to_string(), &[self.password.expose()]);
        let remedy = match error.status().map(u16::from) {
            Some(530 | 534 | 535) => "; check `username` and `password`",
            None if words.contains("certificate") => "; add its authority to argocd-tls-certs-cm",
            _ => "",
        };
        let message = format!("cannot send through the mail server: {words}{remedy}");
        if error.is_permanent() || error.is_client() { Failure::lasting(message) } else { Failure::passing(message) }
    }
}

pub(super) struct Content {
    subject: String,
    body: String,
}

impl Content {
    pub fn read(section: &mut Fields<'_>, message: String) -> Self {
        Self { subject: section.template("subject"), body: or(section.template("body"), message) }
    }
}

/// The recipient is one address, or several with commas between them.
pub(super) async fn send(sender: &Sender, settings: &Settings, content: &Content, to: &str) -> Result<(), Failure> {
    let no_address = || Failure::lasting("the recipient is no e-mail address; correct the subscription");
    let to: Option<Vec<_>> = to.split(',').filter(|text| !text.trim().is_empty()).map(Mailbox::parse).collect();
    let to = to.ok_or_else(no_address)?;
    let addresses = to.iter().map(|mailbox| mailbox.address.clone()).collect();
    let envelope = Envelope::new(Some(settings.from.address.clone()), addresses).map_err(|_| no_address())?;
    let (from, is_html) = (&settings.from, settings.is_html);
    let message = Message { from, to: &to, subject: &content.subject, body: &content.body, is_html };
    let message = message.compose(Timestamp::now());

    let silent = |_| Failure::passing("the mail server does not answer; check `host` and `port`");
    let mut connection = timeout(web::timing().silence, connect(sender, settings))
        .await
        .map_err(silent)?
        .map_err(|error| settings.failure(&error))?;
    timeout(DEADLINE, submit(&mut connection, settings, &envelope, &message)).await.map_err(silent)??;
    // The server has taken the message, however the farewell goes.
    let _ = timeout(FAREWELL, connection.quit()).await;
    Ok(())
}

async fn connect(sender: &Sender, settings: &Settings) -> Result<AsyncSmtpConnection, SmtpError> {
    let (server, us) = ((settings.host.as_str(), settings.port), ClientId::default());
    let first = settings.starts_with_tls.then(|| tls(sender, settings)).transpose()?;
    let mut connection = AsyncSmtpConnection::connect_tokio1(server, None, &us, first, None).await?;
    if connection.can_starttls() {
        let parameters = tls(sender, settings)?;
        connection.starttls(parameters, &us).await?;
    }
    Ok(connection)
}

fn tls(sender: &Sender, settings: &Settings) -> Result<TlsParameters, SmtpError> {
    let mut builder = TlsParameters::builder(settings.host.clone())
        .dangerous_accept_invalid_certs(settings.insecure)
        .dangerous_accept_invalid_hostnames(settings.insecure);
    if let Some(pem) = sender.access(&settings.host, settings.insecure).ca_certificates {
        builder = builder.add_root_certificate(Certificate::from_pem(pem.as_bytes())?);
    }
    builder.build_rustls()
}

async fn submit(
    connection: &mut AsyncSmtpConnection,
    settings: &Settings,
    envelope: &Envelope,
    message: &str,
) -> Result<(), Failure> {
    let has_login = !settings.username.is_empty() && !settings.password.is_empty();
    if has_login && connection.server_info().get_auth_mechanism(&MECHANISMS).is_some() {
        if !connection.is_encrypted() && !is_this_machine(&settings.host) {
            return Err(Failure::lasting("the mail server offers no TLS, and the password is not sent without it"));
        }
        let login = Credentials::new(settings.username.clone(), settings.password.expose().to_owned());
        connection.auth(&MECHANISMS, &login).await.map_err(|error| settings.failure(&error))?;
    }
    connection.send(envelope, message.as_bytes()).await.map(drop).map_err(|error| settings.failure(&error))
}

fn is_this_machine(host: &str) -> bool {
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}
