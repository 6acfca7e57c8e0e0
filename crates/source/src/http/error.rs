//! Why a request failed, in words that hold no URL and are the same each time.

use std::error::Error;
use std::{io, iter};

use reqwest::StatusCode;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum HttpError {
    #[error("{0}")]
    Setup(&'static str),
    #[error("the server does not answer")]
    Silent,
    #[error("the transfer takes too long")]
    Slow,
    #[error("{0}")]
    Connection(String),
    #[error("the server's certificate {0}; add it or its authority to argocd-tls-certs-cm, or mend the certificate")]
    Certificate(&'static str),
    #[error("the server redirects in a circle, or to something that is no HTTP URL")]
    BadRedirect,
    #[error("the server answered {0}{hint}", hint = hint(*.0))]
    Status(StatusCode),
    #[error("the answer is larger than the {} MiB that are read", .0 >> 20)]
    TooLarge(u64),
    #[error("the answer is not the JSON that was expected")]
    Malformed,
    #[error("cannot write to the data folder: {0}")]
    Disk(io::ErrorKind),
}

impl HttpError {
    /// Without the remedies that hold only for a repository.
    pub fn cause(&self) -> String {
        match self {
            Self::Certificate(flaw) => format!("the server's certificate {flaw}"),
            Self::Status(status) => format!("the server answered {status}"),
            other => other.to_string(),
        }
    }
}

fn hint(status: StatusCode) -> &'static str {
    match status.as_u16() {
        401 | 403 => "; check the credentials in the repository's Secret, or add a Secret that matches its URL",
        407 => "; check the proxy's password",
        _ => "",
    }
}

impl From<io::Error> for HttpError {
    fn from(error: io::Error) -> Self {
        Self::Disk(error.kind())
    }
}

impl From<reqwest::Error> for HttpError {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let root = iter::successors(Some(&error as &dyn Error), |&error| error.source()).last().unwrap_or(&error);
        let cause = root.to_string();
        if cause.contains("invalid peer certificate") {
            // The library's words for these hold the time of the check.
            let flaws = [
                ("expired", "has expired"),
                ("not valid yet", "is not valid yet"),
                ("not valid for name", "is for another host name"),
            ];
            let flaw = flaws.into_iter().find(|(sign, _)| cause.contains(sign));
            return Self::Certificate(flaw.map_or("is not trusted", |(_, flaw)| flaw));
        }
        // A server that drops connections does so in a different way each time.
        let breaks = ["reset by peer", "Broken pipe", "connection closed", "end of file", "eof", "channel closed"];
        if breaks.iter().any(|sign| cause.contains(sign)) {
            return Self::Connection("the server closed the connection".to_owned());
        }
        Self::Connection(cause.split(" (os error").next().unwrap_or_default().chars().take(200).collect())
    }
}
