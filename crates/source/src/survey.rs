//! One-off questions about a Git repository or a keyring, which follow nothing and leave nothing on disk.

use std::path::Path;

use headway_model::signatures::Keyring;

use crate::git::{Client, Gpg};
use crate::{Remote, Repositories};

/// Each list is sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Refs {
    pub branches: Vec<String>,
    pub tags: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PublicKey {
    /// The last 16 digits of the fingerprint.
    pub id: String,
    pub fingerprint: String,
    pub owner: String,
    /// Such as `rsa4096` or `ed25519`.
    pub algorithm: String,
    /// Empty unless it was asked for.
    pub armored: String,
}

impl Repositories {
    /// The error holds no credential.
    pub async fn refs(&self, remote: &Remote) -> Result<Refs, String> {
        let client = Client { git: &self.0.git, remote, mirror: Path::new(""), failures: 0, queued: &false.into() };
        let listing = client.list().await.map_err(|error| error.cause)?;
        let listing = String::from_utf8_lossy(&listing);
        let below = |prefix: &str| {
            let names = listing.lines().filter_map(|line| line.split_once('\t')?.1.strip_prefix(prefix));
            let mut names: Vec<_> = names.filter(|name| !name.ends_with("^{}")).map(str::to_owned).collect();
            names.sort();
            names
        };
        Ok(Refs { branches: below("refs/heads/"), tags: below("refs/tags/") })
    }

    /// The keys that GnuPG finds in a keyring. Those that `export` accepts come with their public part.
    pub async fn public_keys(
        &self,
        keyring: &Keyring,
        export: impl Fn(&str) -> bool,
    ) -> Result<Vec<PublicKey>, String> {
        if keyring.armored().is_empty() {
            return Ok(Vec::new());
        }
        let gpg = Gpg::with(&self.0.git, keyring).await?;
        let mut keys = read_keys(&gpg.list_keys().await?.printed);
        for key in &mut keys {
            if export(&key.id) {
                key.armored = gpg.export(&key.fingerprint).await?.printed;
            }
        }
        Ok(keys)
    }
}

/// From `--with-colons`, where a key's own fingerprint and its primary name come first.
fn read_keys(listing: &str) -> Vec<PublicKey> {
    let mut keys: Vec<PublicKey> = Vec::new();
    for line in listing.lines() {
        let field = |index| line.split(':').nth(index).unwrap_or_default();
        match (field(0), keys.last_mut()) {
            ("pub", _) => {
                let algorithm = match field(3) {
                    "1" | "2" | "3" => format!("rsa{}", field(2)),
                    "17" => format!("dsa{}", field(2)),
                    _ => field(16).to_owned(),
                };
                keys.push(PublicKey { id: field(4).to_owned(), algorithm, ..PublicKey::default() });
            }
            ("fpr", Some(key)) if key.fingerprint.is_empty() => field(9).clone_into(&mut key.fingerprint),
            ("uid", Some(key)) if key.owner.is_empty() => key.owner = field(9).replace(r"\x3a", ":"),
            _ => {}
        }
    }
    keys
}
