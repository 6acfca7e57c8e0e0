//! The lines of a `known_hosts` file. Comments, and lines that are not understood, stay as they are.

use aws_lc_rs::digest::{SHA256, digest};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};

use super::{Certificate, is_host_name};
use crate::api::Result;
use crate::api::records::{Data, invalid};

const KEY: &str = "ssh_known_hosts";

/// None for a line with a marker, such as `@revoked`.
fn read(line: &str) -> Option<Certificate> {
    let mut words = line.split_whitespace();
    let (hosts, algorithm, key) = (words.next()?, words.next()?, words.next()?);
    let blob = STANDARD.decode(key).ok().filter(|_| !hosts.starts_with(['#', '@']))?;
    // A key begins with the name of its algorithm.
    let (length, rest) = blob.split_first_chunk()?;
    rest.get(..usize::try_from(u32::from_be_bytes(*length)).ok()?).filter(|name| *name == algorithm.as_bytes())?;
    Some(Certificate {
        server_name: hosts.to_owned(),
        cert_type: "ssh".to_owned(),
        cert_sub_type: algorithm.to_owned(),
        cert_data: Some(STANDARD.encode(key)),
        cert_info: format!("SHA256:{}", STANDARD_NO_PAD.encode(digest(&SHA256, &blob))),
    })
}

fn lines(data: &Data) -> impl Iterator<Item = &str> {
    data.get(KEY).into_iter().flat_map(|text| text.lines())
}

pub(super) fn list(data: &Data) -> Vec<Certificate> {
    lines(data).filter_map(read).collect()
}

pub(super) fn remove(data: &mut Data, is_chosen: impl Fn(&Certificate) -> bool) -> Vec<Certificate> {
    let chosen = |line: &str| read(line).filter(&is_chosen);
    let removed: Vec<_> = lines(data).filter_map(chosen).collect();
    if !removed.is_empty() {
        let kept = lines(data).filter(|line| chosen(line).is_none()).flat_map(|line| [line, "\n"]).collect();
        data.insert(KEY.to_owned(), kept);
    }
    removed
}

/// Returns what is new.
pub(super) fn add(data: &mut Data, given: &Certificate, upsert: bool) -> Result<Vec<Certificate>> {
    let Certificate { server_name: host, cert_sub_type: algorithm, .. } = given;
    let with_port = host.strip_prefix('[').and_then(|rest| rest.rsplit_once("]:"));
    if !is_host_name(with_port.filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name)) {
        return invalid(format!("invalid hostname in request: {host:?}; write a name, or [name]:port"));
    }
    let key = given.text()?;
    let line = format!("{host} {algorithm} {}", key.split_whitespace().next().unwrap_or_default());
    let Some(new) = read(&line).filter(|new| new.cert_sub_type == *algorithm && !line.contains(char::is_control))
    else {
        return invalid(format!("the `certData` of {host} is no public key of the type {algorithm:?}"));
    };
    if list(data).contains(&new) {
        return Ok(Vec::new());
    }
    if !remove(data, |old| old.server_name == *host && old.cert_sub_type == *algorithm).is_empty() && !upsert {
        return invalid(format!(
            "key for '{host}' (subtype: '{algorithm}') already exists, and upsert was not specified"
        ));
    }
    let text = lines(data).chain([line.as_str()]).flat_map(|line| [line, "\n"]).collect();
    data.insert(KEY.to_owned(), text);
    Ok(vec![new])
}
