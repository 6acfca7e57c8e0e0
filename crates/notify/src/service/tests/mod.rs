//! Each service against a stand-in that refuses what the service's documentation says that it refuses.

mod chat;
mod email;
mod github;
mod operations;
mod reading;
mod slack;
mod stand_in;
mod webhook;

use serde_json::Value;

use super::{Failure, Notification, Retry, Sender, Service};

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

fn render(kind: &str, template: &Value) -> Result<Notification, String> {
    let values = [
        ("{{.name}}", "web"),
        ("{{.app.spec.source.repoURL}}", "git@git.test:team/apps.git"),
        ("{{.app.status.operationState.syncResult.revision}}", COMMIT),
    ];
    Notification::render(template, kind, "ours", &mut |text: &str| {
        let text = values.iter().fold(text.to_owned(), |text, (name, value)| text.replace(name, value));
        if text.contains("{{") { Err("no such function".to_owned()) } else { Ok(text) }
    })
}

/// A service that is called `ours`, and a sender of its own.
struct Client {
    kind: &'static str,
    service: Service,
    sender: Sender,
}

impl Client {
    fn new(kind: &'static str, config: Value) -> Self {
        let service = Service::parse(kind, &config).unwrap();
        assert!(service.ignored_fields().is_empty(), "{:?}", service.ignored_fields());
        Self { kind, service, sender: Sender::default() }
    }

    async fn send(&self, template: &Value, recipient: &str) -> Result<(), Failure> {
        assert_eq!(Notification::ignored_fields(template), Ok(Vec::new()));
        self.sender.send(&self.service, &render(self.kind, template).unwrap(), recipient).await
    }
}

/// Every secret of these tests has `s3cret` in it.
#[track_caller]
fn assert_fails(outcome: Result<(), Failure>, retry: Retry, words: &str) {
    let failure = outcome.unwrap_err();
    assert_eq!(failure.retry, retry, "{failure}");
    assert!(failure.message.contains(words), "{failure}");
    assert!(!failure.message.contains("s3cret") && !failure.message.contains("127.0.0.1"), "{failure}");
}
