//! The gRPC messages of Argo CD's plugin sidecars. The paths and field numbers are fixed by those sidecars.

use std::collections::BTreeMap;

use prost::{Message, Oneof};
use serde::Deserialize;

pub(super) const CHECK: &str = "/plugin.ConfigManagementPluginService/CheckPluginConfiguration";
pub(super) const MATCH: &str = "/plugin.ConfigManagementPluginService/MatchRepository";
pub(super) const GENERATE: &str = "/plugin.ConfigManagementPluginService/GenerateManifest";
pub(super) const ANNOUNCE: &str = "/plugin.ConfigManagementPluginService/GetParametersAnnouncement";

pub(super) const SOCKET_SUFFIX: &str = ".sock";
pub(super) const MAX_ANSWER_BYTES: usize = 100 << 20;

/// Every call but `CHECK` streams one header, and then a gzipped tar archive in chunks.
#[derive(Clone, PartialEq, Message)]
pub(super) struct Upload {
    #[prost(oneof = "Piece", tags = "1, 2")]
    pub piece: Option<Piece>,
}

#[derive(Clone, PartialEq, Oneof)]
pub(super) enum Piece {
    #[prost(message, tag = "1")]
    Header(Header),
    #[prost(message, tag = "2")]
    Chunk(Chunk),
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Header {
    /// The last name of `folder`.
    #[prost(string, tag = "1")]
    pub name: String,
    /// The source's folder within the archive.
    #[prost(string, tag = "2")]
    pub folder: String,
    /// The archive's SHA-256, in hexadecimal.
    #[prost(string, tag = "3")]
    pub checksum: String,
    #[prost(int64, tag = "4")]
    pub size: i64,
    #[prost(message, repeated, tag = "5")]
    pub environment: Vec<Variable>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Variable {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(string, tag = "2")]
    pub value: String,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Chunk {
    #[prost(bytes = "vec", tag = "1")]
    pub bytes: Vec<u8>,
}

/// The answer to `CHECK`.
#[derive(Clone, Copy, PartialEq, Eq, Message)]
pub(super) struct Traits {
    #[prost(bool, tag = "1")]
    pub discovers: bool,
    #[prost(bool, tag = "2")]
    pub wants_git_credentials: bool,
}

/// The answer to `MATCH`.
#[derive(Clone, Copy, PartialEq, Message)]
pub(super) struct Verdict {
    #[prost(bool, tag = "1")]
    pub matches: bool,
    #[prost(bool, tag = "2")]
    pub discovers: bool,
}

/// The answer to `GENERATE`.
#[derive(Clone, PartialEq, Message)]
pub(super) struct Generated {
    /// One JSON document each.
    #[prost(string, repeated, tag = "1")]
    pub manifests: Vec<String>,
}

/// The answer to `ANNOUNCE`.
#[derive(Clone, PartialEq, Message)]
pub(super) struct Announcements {
    #[prost(message, repeated, tag = "1")]
    pub parameters: Vec<Announcement>,
}

/// A parameter that a plugin takes, also as `plugin.yaml` and its `dynamic` command write it.
#[derive(Clone, PartialEq, Message, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Announcement {
    #[prost(string, tag = "1")]
    #[serde(deserialize_with = "or_default")]
    pub name: String,
    #[prost(string, tag = "2")]
    #[serde(deserialize_with = "or_default")]
    pub title: String,
    #[prost(string, tag = "3")]
    #[serde(deserialize_with = "or_default")]
    pub tooltip: String,
    #[prost(bool, tag = "4")]
    #[serde(deserialize_with = "or_default")]
    pub required: bool,
    #[prost(string, tag = "5")]
    #[serde(deserialize_with = "or_default")]
    pub item_type: String,
    #[prost(string, tag = "6")]
    #[serde(deserialize_with = "or_default")]
    pub collection_type: String,
    #[prost(string, tag = "7")]
    #[serde(deserialize_with = "or_default")]
    pub string: String,
    #[prost(string, repeated, tag = "8")]
    #[serde(deserialize_with = "or_default")]
    pub array: Vec<String>,
    #[prost(btree_map = "string, string", tag = "9")]
    #[serde(deserialize_with = "or_default")]
    pub map: BTreeMap<String, String>,
}

fn or_default<'de, D: serde::Deserializer<'de>, T: Deserialize<'de> + Default>(from: D) -> Result<T, D::Error> {
    Option::deserialize(from).map(Option::unwrap_or_default)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bytes_on_the_wire_are_those_that_a_sidecar_expects() {
        let [name, folder, checksum] = ["n", "f", "c"].map(str::to_owned);
        let environment = vec![Variable { name: "K".into(), value: "V".into() }];
        let header = Piece::Header(Header { name, folder, checksum, size: 7, environment });
        let encode = |piece| Upload { piece: Some(piece) }.encode_to_vec();
        assert_eq!(encode(header), b"\x0a\x13\x0a\x01n\x12\x01f\x1a\x01c\x20\x07\x2a\x06\x0a\x01K\x12\x01V");
        assert_eq!(encode(Piece::Chunk(Chunk { bytes: b"x".into() })), b"\x12\x03\x0a\x01x");
        assert_eq!(Generated::decode(&b"\x0a\x02{}\x12\x01t"[..]).unwrap().manifests, ["{}"]);
        assert_eq!(Traits::decode(&b"\x10\x01"[..]), Ok(Traits { discovers: false, wants_git_credentials: true }));
        assert_eq!(Verdict::decode(&b"\x10\x01"[..]), Ok(Verdict { matches: false, discovers: true }));
    }
}
