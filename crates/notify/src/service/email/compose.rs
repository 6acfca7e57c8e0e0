//! Writes a message of one part (RFC 5322), in ASCII whatever it holds.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use lettre::Address;

/// A line has room for 998, with the header's name and an address.
const MAX_PLAIN_BYTES: usize = 300;
/// This many fit in an encoded word on a line of 76, after the header's name.
const WORD_BYTES: usize = 39;

pub(super) struct Mailbox {
    name: String,
    pub address: Address,
}

impl Mailbox {
    /// Reads `address` and `Name <address>`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let (name, address) = text.strip_suffix('>').and_then(|text| text.rsplit_once('<')).unwrap_or(("", text));
        Some(Self { name: one_line(name.trim().trim_matches('"')), address: address.trim().parse().ok()? })
    }

    fn header(&self) -> String {
        match self.name.as_str() {
            "" => self.address.to_string(),
            name if is_plain(name) && !name.contains(['"', '\\']) => format!("\"{name}\" <{}>", self.address),
            name => format!("{}\r\n <{}>", encoded_words(name), self.address),
        }
    }
}

pub(super) struct Message<'a> {
    pub from: &'a Mailbox,
    pub to: &'a [Mailbox],
    pub subject: &'a str,
    pub body: &'a str,
    pub is_html: bool,
}

impl Message<'_> {
    pub fn compose(&self, now: Timestamp) -> String {
        let subject = one_line(self.subject);
        let subtype = if self.is_html { "html" } else { "plain" };
        let headers = [
            ("From", self.from.header()),
            ("To", self.to.iter().map(Mailbox::header).collect::<Vec<_>>().join(",\r\n ")),
            ("Subject", if is_plain(&subject) { subject } else { encoded_words(&subject) }),
            ("Date", now.strftime("%a, %d %b %Y %H:%M:%S +0000").to_string()),
            ("Message-ID", format!("<{:032x}@{}>", fastrand::u128(..), self.from.address.domain())),
            ("Auto-Submitted", "auto-generated".to_owned()),
            ("MIME-Version", "1.0".to_owned()),
            ("Content-Type", format!("text/{subtype}; charset=utf-8")),
            ("Content-Transfer-Encoding", "quoted-printable".to_owned()),
        ];
        let headers = headers.map(|(name, value)| format!("{name}: {value}\r\n")).concat();
        let body = quoted_printable::encode_to_str(self.body.lines().collect::<Vec<_>>().join("\r\n"));
        format!("{headers}\r\n{body}\r\n")
    }
}

/// A line break in a header's value would start another header.
fn one_line(text: &str) -> String {
    let lines = text.split(char::is_control).map(str::trim).filter(|line| !line.is_empty());
    lines.collect::<Vec<_>>().join(" ")
}

fn is_plain(text: &str) -> bool {
    text.is_ascii() && text.len() <= MAX_PLAIN_BYTES && !text.contains("=?")
}

/// RFC 2047, where each word holds whole characters.
fn encoded_words(mut text: &str) -> String {
    let mut words = Vec::new();
    while !text.is_empty() {
        let (word, rest) = text.split_at(text.floor_char_boundary(WORD_BYTES));
        words.push(format!("=?utf-8?b?{}?=", STANDARD.encode(word)));
        text = rest;
    }
    words.join("\r\n ")
}
