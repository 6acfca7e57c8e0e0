//! `headway cert` and `headway gpg`.

use anyhow::{Result, bail, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::api::Client;
use crate::fields::Fields;
use crate::input;
use crate::output::{Listed, Shown};

#[derive(clap::Subcommand)]
pub enum Cert {
    /// Trust TLS certificates for a server
    AddTls {
        servername: String,
        #[command(flatten)]
        source: Source,
    },
    /// Trust SSH host keys, given as lines of known_hosts
    AddSsh {
        #[arg(long, hide = true)]
        batch: bool,
        #[command(flatten)]
        source: Source,
    },
    /// List the certificates and host keys
    List {
        /// Only those of servers that match this glob
        #[arg(long, value_name = "GLOB")]
        hostname_pattern: Option<String>,
        /// Only those of this type
        #[arg(long, value_parser = ["ssh", "https"])]
        cert_type: Option<String>,
        /// The order of the list
        #[arg(long, default_value = "hostname", value_parser = ["hostname", "type"])]
        sort: String,
        #[command(flatten)]
        listed: Listed,
    },
    /// Stop trusting those of the servers that match a glob
    Rm {
        reposerver: String,
        /// Only those of this type
        #[arg(long, value_parser = ["ssh", "https"])]
        cert_type: Option<String>,
        /// Only host keys of this kind, such as ssh-ed25519
        #[arg(long)]
        cert_sub_type: Option<String>,
    },
}

#[derive(clap::Args)]
pub struct Source {
    /// The file to read; `-` is standard input
    #[arg(long, default_value = "-", value_name = "FILE")]
    from: String,
    /// Replace those that exist and differ
    #[arg(long)]
    upsert: bool,
}

impl Source {
    async fn store(&self, items: Vec<Value>, client: &Client) -> Result<usize> {
        let reply = client.post(route!("certificates").with("upsert", self.upsert), &json!({"items": items})).await?;
        Ok(reply.list("items").len())
    }
}

fn host_keys(text: &str) -> Result<Vec<Value>> {
    let mut keys = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [] => {}
            [first, ..] if first.starts_with('#') => {}
            [hosts, kind, key, ..] if !hosts.starts_with('@') => keys.extend(hosts.split(',').map(|host| {
                json!({"serverName": host, "certType": "ssh", "certSubType": kind, "certData": BASE64_STANDARD.encode(key)})
            })),
            _ => bail!("line {number} is not `HOST TYPE KEY`, as ssh-keyscan prints it"),
        }
    }
    ensure!(!keys.is_empty(), "the input holds no host key; `ssh-keyscan HOST` prints them");
    Ok(keys)
}

pub async fn cert(command: Cert, client: &Client) -> Result<()> {
    match command {
        Cert::AddTls { servername, source } => {
            let pem = input::text(&source.from)?;
            let count = pem.matches("-----BEGIN CERTIFICATE-----").count();
            ensure!(count > 0, "the input holds no certificate in PEM format");
            ensure!(!pem.contains("PRIVATE KEY-----"), "the input holds a private key; give only the certificates");
            let item = json!({"serverName": servername, "certType": "https", "certData": BASE64_STANDARD.encode(pem)});
            source.store(vec![item], client).await?;
            say!("Created entry with {count} PEM certificates for repository server {servername}");
        }
        Cert::AddSsh { source, .. } => {
            let count = source.store(host_keys(&input::text(&source.from)?)?, client).await?;
            say!("Successfully created {count} SSH known host entries");
        }
        Cert::List { hostname_pattern, cert_type, sort, listed } => {
            let route = route!("certificates").with_all("hostNamePattern", hostname_pattern);
            let mut items = client.items(route.with_all("certType", cert_type)).await?;
            items.sort_by_cached_key(|it| it.text(if sort == "type" { "certType" } else { "serverName" }).to_owned());
            let row = |it: &Value| {
                row![it.text("serverName"), it.text("certType"), it.text("certSubType"), it.text("certInfo")]
            };
            listed.output.print(&items, "HOSTNAME,TYPE,SUBTYPE,INFO", 0, row);
        }
        Cert::Rm { reposerver, cert_type, cert_sub_type } => {
            ensure!(!matches!(&*reposerver, "" | "*"), "that would remove them all; name a server");
            client.confirm(&format!("Stop trusting {reposerver}"))?;
            let route = route!("certificates").with("hostNamePattern", reposerver).with_all("certType", cert_type);
            let removed = client.delete(route.with_all("certSubType", cert_sub_type)).await?;
            for item in removed.list("items") {
                let [name, kind, subtype] = ["serverName", "certType", "certSubType"].map(|key| item.text(key));
                say!("Removed cert for '{name}' of type '{kind}' (subtype '{subtype}')");
            }
            if removed.list("items").is_empty() {
                say!("No certificates were removed (none matched the given pattern)");
            }
        }
    }
    Ok(())
}

#[derive(clap::Subcommand)]
pub enum Gpg {
    /// Add public keys
    Add {
        /// A file of armoured keys; `-` is standard input
        #[arg(long, short, value_name = "FILE")]
        from: String,
    },
    /// List the keys
    List(Listed),
    /// Show a key
    Get {
        keyid: String,
        #[command(flatten)]
        shown: Shown,
    },
    /// Remove a key
    Rm { keyid: String },
}

pub async fn gpg(command: Gpg, client: &Client) -> Result<()> {
    match command {
        Gpg::Add { from } => {
            let reply = client.post(route!("gpgkeys"), &json!({"keyData": input::text(&from)?})).await?;
            let skipped = match reply.list("skipped").len() {
                0 => String::new(),
                count => format!(", and {count} key(s) were skipped because they exist already"),
            };
            say!("Created {} key(s) from input file{skipped}.", reply.list("created.items").len());
        }
        Gpg::List(Listed { output }) => {
            let row = |it: &Value| row![it.text("keyID"), it.text("subType").to_uppercase(), it.text("owner")];
            output.print(&client.items(route!("gpgkeys")).await?, "KEYID,TYPE,IDENTITY", 0, row);
        }
        Gpg::Get { keyid, shown } => {
            let key = client.get(route!("gpgkeys", keyid)).await?;
            shown.output.print(&key, || {
                say!("Key ID:          {}\nKey fingerprint: {}", key.text("keyID"), key.text("fingerprint"));
                say!("Key subtype:     {}\nKey owner:       {}", key.text("subType").to_uppercase(), key.text("owner"));
                say!("Key data follows until EOF:\n{}", key.text("keyData"));
            });
        }
        Gpg::Rm { keyid } => {
            client.confirm(&format!("Remove the key {keyid}"))?;
            client.delete(route!("gpgkeys").with("keyID", &keyid)).await?;
            say!("Deleted key with key ID {keyid}");
        }
    }
    Ok(())
}
