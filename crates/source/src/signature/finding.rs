//! What GnuPG found of one signature, and whether that is enough.

use std::collections::HashMap;

use headway_model::names::GPG_KEYS_CONFIG_MAP;
use headway_model::signatures::Demand;
use jiff::Timestamp;

use crate::git::GpgOutput;

/// When each key and subkey expires, by its id.
pub(super) type Expiries = HashMap<String, Timestamp>;

/// Keys are named by their id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Finding {
    /// The fingerprints are those of the key that signed and of its primary key.
    Good {
        fingerprints: [String; 2],
        until: Option<Timestamp>,
    },
    Unsigned,
    NotGnuPg,
    UnknownKey(String),
    ExpiredKey(String),
    RevokedKey(String),
    Expired,
    Bad,
}

/// Zero and nothing mean never.
fn time(seconds: &str) -> Option<Timestamp> {
    Timestamp::from_second(seconds.parse().ok().filter(|seconds| *seconds != 0)?).ok()
}

fn id_of(key: &str) -> &str {
    key.get(key.len().saturating_sub(16)..).unwrap_or(key)
}

pub(super) fn read_expiries(listing: &str) -> Expiries {
    let expiry = |line: &str| match line.split(':').collect::<Vec<_>>()[..] {
        ["pub" | "sub", _, _, _, id, _, expires, ..] => Some((id.to_owned(), time(expires)?)),
        _ => None,
    };
    listing.lines().filter_map(expiry).collect()
}

impl Finding {
    pub fn read(output: &GpgOutput, expiries: &Expiries) -> Self {
        let lines = output.status.lines().filter_map(|line| line.strip_prefix("[GNUPG:] "));
        let lines: Vec<Vec<&str>> = lines.map(|line| line.split(' ').collect()).collect();
        let (mut verdicts, mut details) = (Vec::new(), None);
        for line in &lines {
            match line[..] {
                ["VALIDSIG", key, _, _, expires, _, _, _, _, _, primary, ..] => {
                    details = Some(([key, primary], expires))
                }
                ["GOODSIG" | "BADSIG" | "EXPSIG" | "EXPKEYSIG" | "REVKEYSIG" | "ERRSIG", ..] => {
                    verdicts.push(&line[..])
                }
                _ => {}
            }
        }
        // Like Git, we accept no object with several signatures.
        match (&verdicts[..], details) {
            ([["GOODSIG", ..]], Some((keys, expires))) if output.succeeded => {
                let of_keys = keys.iter().filter_map(|key| expiries.get(id_of(key)).copied());
                Self::Good { until: of_keys.chain(time(expires)).min(), fingerprints: keys.map(str::to_owned) }
            }
            ([["ERRSIG", key, _, _, _, _, "9", ..]], _) => Self::UnknownKey(id_of(key).to_owned()),
            ([["EXPKEYSIG", key, ..]], _) => Self::ExpiredKey(id_of(key).to_owned()),
            ([["REVKEYSIG", key, ..]], _) => Self::RevokedKey(id_of(key).to_owned()),
            ([["EXPSIG", ..]], _) => Self::Expired,
            _ => Self::Bad,
        }
    }

    /// Whether it is sure to be the same at the next look. A failure may be one of this machine or its clock.
    pub fn holds_at(&self, now: Timestamp) -> bool {
        matches!(self, Self::Good { until, .. } if until.is_none_or(|until| now < until))
    }

    /// Until when the signature meets the demand, or what is wrong with it and what would help.
    pub fn judge(&self, demand: &Demand) -> Result<Option<Timestamp>, String> {
        Err(match self {
            Self::Good { fingerprints, until } if fingerprints.iter().any(|key| demand.allows(key)) => {
                return Ok(*until);
            }
            Self::Good { fingerprints: [key, _], .. } => format!(
                "is signed with the key {}, which the project does not allow; sign with another, or add it there",
                id_of(key)
            ),
            Self::Unsigned => "is unsigned; sign with a key that the project allows".to_owned(),
            Self::NotGnuPg => "has a signature that is not GnuPG's; sign with a key that the project allows".to_owned(),
            Self::UnknownKey(key) => {
                format!("is signed with the unknown key {key}; add it to the ConfigMap {GPG_KEYS_CONFIG_MAP}")
            }
            Self::ExpiredKey(key) => {
                format!("is signed with the expired key {key}; sign with another, or renew it in {GPG_KEYS_CONFIG_MAP}")
            }
            Self::RevokedKey(key) => format!("is signed with the revoked key {key}; sign with another"),
            Self::Expired => "has a signature that has expired; sign again".to_owned(),
            Self::Bad => "has a bad signature; find out who changed it, and sign again".to_owned(),
        })
    }
}
