//! Turns what Git printed into a cause that holds no secret and reads the same on every attempt.

use std::net::IpAddr;

use crate::Remote;

const MAX_CAUSE_CHARS: usize = 300;

pub(crate) fn cause(stderr: &str, remote: &Remote) -> String {
    let Some(line) = own_lines(stderr).next() else { return "git failed and gave no reason".to_owned() };
    let line = line.trim_start_matches("fatal: ").trim_start_matches("error: ");
    // The message around this cause names the repository already.
    let line = line.strip_prefix("unable to access '").and_then(|rest| rest.split_once("': ")).map_or(line, |it| it.1);
    let words: Vec<&str> = line.split_whitespace().collect();
    let mut kept = Vec::new();
    let mut rest = words.as_slice();
    loop {
        rest = match rest {
            [] => break,
            ["after", number, unit, rest @ ..] if is_number(number) => {
                if let (Some(last), true) = (kept.last_mut(), unit.ends_with(':')) {
                    *last = format!("{last}:");
                }
                rest
            }
            [number, unit, rest @ ..] if is_number(number) && matches!(*unit, "bytes" | "out" | "was") => {
                kept.extend(["N".to_owned(), (*unit).to_owned()]);
                rest
            }
            [word, rest @ ..] => {
                kept.push(steady(word, remote));
                rest
            }
        };
    }
    let cause = kept.join(" ");
    let cause = remote.secrets().fold(cause, |cause, secret| cause.replace(secret, "***"));
    cause.trim_end_matches(['.', ':']).chars().filter(|it| !it.is_control()).take(MAX_CAUSE_CHARS).collect()
}

/// Whether Git blames the objects on our own disk.
pub(crate) fn blames_the_mirror(stderr: &str) -> bool {
    own_lines(stderr).any(|line| !line.contains("remote") && (line.contains("corrupt") || line.contains("inflate")))
}

pub(crate) fn blames_the_disk(stderr: &str) -> bool {
    const WORDS: [&str; 3] = ["No space left on device", "Out of diskspace", "Disk quota exceeded"];
    own_lines(stderr).any(|line| !line.contains("remote") && WORDS.iter().any(|words| line.contains(words)))
}

/// Leaves out progress, advice, and the server's free text, which often holds a request id.
fn own_lines(stderr: &str) -> impl Iterator<Item = &str> {
    const NOISE: [&str; 7] = ["remote:", "hint:", "warning:", "Warning:", "From ", " ", "**"];
    stderr.split(['\n', '\r']).filter(|line| {
        line.contains(char::is_alphabetic) && !line.contains("% (") && !NOISE.iter().any(|it| line.starts_with(it))
    })
}

fn is_number(word: &str) -> bool {
    word.parse::<u64>().is_ok()
}

fn steady(word: &str, remote: &Remote) -> String {
    let bare = word.trim_matches([':', ',', '\'', '(', ')']);
    if word.contains(&remote.key().to_string()) || word.contains("tmp_") {
        "(the local copy)".to_owned()
    } else if bare.parse::<IpAddr>().is_ok() && !remote.url().contains(bare) {
        // One name often stands for many addresses.
        word.replace(bare, "the server")
    } else if let Some((scheme, rest)) = word.split_once("://")
        && let Some((_, host)) = rest.rsplit_once('@')
    {
        format!("{scheme}://***@{host}")
    } else if let Some((_, host)) = word.rsplit_once('@').filter(|(login, _)| login.contains(':')) {
        // A proxy may be written without a scheme.
        format!("***@{host}")
    } else {
        word.to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cause_is_steady_and_keeps_secrets() {
        let remote = Remote::new("https://me:hunter2@a.test/b", &Default::default()).unwrap();
        let scratch = format!("error: cannot open /data/git/{}/objects: No space left on device", remote.key());
        let cases = [
            (
                "fatal: unable to access 'https://a.test/b/': Failed to connect to a.test port 443 after 7 ms: Refused",
                "Failed to connect to a.test port 443: Refused",
            ),
            (
                "remote: request 8F2A\nfatal: unable to access 'https://a.test/b/': The requested URL returned error: 503",
                "The requested URL returned error: 503",
            ),
            (
                "Receiving objects:  5% (1/20)\rerror: 812 bytes of body are still expected\nfatal: early EOF",
                "N bytes of body are still expected",
            ),
            ("Connection closed by 192.0.2.7 port 22\r\nfatal: no", "Connection closed by the server port 22"),
            ("fatal: repository 'https://me:x@a.test/b' not found", "repository 'https://***@a.test/b' not found"),
            ("fatal: bad word hunter2.", "bad word ***"),
            (&scratch, "cannot open (the local copy) No space left on device"),
            ("", "git failed and gave no reason"),
        ];
        for (stderr, expected) in cases {
            assert_eq!(cause(stderr, &remote), expected);
        }
    }

    #[test]
    fn corruption_on_the_server_is_not_ours() {
        assert!(blames_the_mirror("error: inflate: data stream error (incorrect header check)"));
        assert!(!blames_the_mirror("remote: fatal: loose object is corrupt\nfatal: corruption on the remote side"));
    }
}
