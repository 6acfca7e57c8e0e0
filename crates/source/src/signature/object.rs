//! Commits and annotated tags, split into a signature and what it covers.

use gix::ObjectId;

const SEAL: &[u8] = b"argocd-gpg-seal:";

pub(super) struct SignedObject {
    pub payload: Vec<u8>,
    /// Empty if there is none.
    pub signature: Vec<u8>,
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
}

impl SignedObject {
    /// The signature is a header, which runs on in the lines that begin with a space.
    pub fn commit(data: &[u8]) -> Self {
        let (mut payload, mut signature) = (Vec::new(), Vec::new());
        let (mut header, mut in_message) = (&b""[..], false);
        for line in lines(data) {
            in_message |= line == b"\n";
            let (name, value) = line.split_at(line.iter().position(|&byte| byte == b' ').map_or(0, |at| at + 1));
            if in_message || name != b" " {
                header = if in_message { b"" } else { name };
            }
            match header {
                b"gpgsig " => signature.extend(value),
                b"gpgsig-sha256 " => {}
                _ => payload.extend(line),
            }
        }
        Self { payload, signature }
    }

    /// The signature ends the message.
    pub fn tag(data: &[u8]) -> Self {
        let (mut offset, mut start) = (0, data.len());
        for line in lines(data) {
            if line.starts_with(b"-----BEGIN ") {
                start = offset;
            }
            offset += line.len();
        }
        let (payload, signature) = data.split_at(start);
        Self { payload: payload.to_vec(), signature: signature.to_vec() }
    }

    /// The objects that the headers of this name lead to.
    pub fn links(&self, header: &str) -> Vec<ObjectId> {
        let headers = lines(&self.payload).take_while(|line| *line != b"\n");
        let values = headers.filter_map(|line| line.strip_prefix(header.as_bytes())?.strip_prefix(b" "));
        values.filter_map(|value| ObjectId::from_hex(value.trim_ascii_end()).ok()).collect()
    }

    /// Whether its author vouches for all that came before.
    pub fn claims_to_seal(&self) -> bool {
        let mut message = lines(&self.payload).skip_while(|line| *line != b"\n");
        message.any(|line| line.windows(SEAL.len()).any(|window| window.eq_ignore_ascii_case(SEAL)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_signature_covers_counts() {
        let [first, second] = ["1", "2"].map(|digit| digit.repeat(40));
        let head = format!("tree {first}\nparent {first}\n");
        let message = format!("\nSubject\n\ngpgsig quoted\n more\nparent {second}\n");
        let signature = "gpgsig -----BEGIN\n \n Argocd-gpg-seal: x\n -----END\ngpgsig-sha256 a\n b\n";
        let commit = SignedObject::commit(format!("{head}{signature}{message}").as_bytes());
        assert_eq!(commit.payload, format!("{head}{message}").as_bytes());
        assert_eq!(commit.signature, b"-----BEGIN\n\nArgocd-gpg-seal: x\n-----END\n");
        assert_eq!(commit.links("parent"), [ObjectId::from_hex(first.as_bytes()).unwrap()]);
        assert!(!commit.claims_to_seal());
    }
}
