//! Slack's `chat.postMessage` and `chat.update`.

use std::convert::Infallible;
use std::sync::Arc;

use headway_model::repository::Sensitive;
use headway_model::{Digest, Digester};
use quick_cache::sync::Cache;
use serde_json::Value;
use tokio::sync::Mutex;
use url::Url;

use super::failure::quote;
use super::fields::Fields;
use super::web::{Call, below};
use super::{Failure, Sender};

const MAX_THREADS: usize = 4096;

/// The lock makes two first messages with one grouping key start one thread.
pub(super) type Threads = Cache<Digest, Arc<Mutex<Option<Posted>>>>;

pub(super) struct Posted {
    /// The ID, for `chat.update` takes no name.
    channel: String,
    ts: String,
}

pub(super) struct Settings {
    api: Url,
    token: Sensitive,
    username: String,
    icon: String,
    unfurls: bool,
    insecure: bool,
}

impl Settings {
    pub fn read(fields: &mut Fields<'_>) -> Option<Self> {
        fields.skip("signingSecret");
        fields.skip("channels");
        Some(Self {
            api: fields.url_or("apiURL", "https://slack.com/api/")?,
            token: fields.token("token")?,
            username: fields.text("username"),
            icon: fields.text("icon"),
            unfurls: !fields.flag("disableUnfurl").unwrap_or(false),
            insecure: fields.insecure(),
        })
    }
}

/// What becomes of a message whose thread exists.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Policy {
    Post,
    PostAndUpdate,
    Update,
}

pub(super) struct Content {
    text: String,
    username: String,
    icon: String,
    /// As JSON, or empty.
    attachments: String,
    blocks: String,
    grouping_key: String,
    broadcasts: bool,
    policy: Policy,
}

impl Content {
    pub fn read(section: &mut Fields<'_>, text: String) -> Self {
        let [attachments, blocks] = ["attachments", "blocks"].map(|name| {
            let items = section.json_list(name);
            if items.is_empty() { String::new() } else { Value::from(items).to_string() }
        });
        Self {
            text,
            attachments,
            blocks,
            username: section.word("username"),
            icon: section.word("icon"),
            grouping_key: section.word("groupingKey"),
            broadcasts: section.flag("notifyBroadcast").unwrap_or(false),
            policy: match section.text("deliveryPolicy").trim() {
                "PostAndUpdate" => Policy::PostAndUpdate,
                "Update" => Policy::Update,
                _ => Policy::Post,
            },
        }
    }
}

pub(super) async fn send(sender: &Sender, settings: &Settings, content: &Content, to: &str) -> Result<(), Failure> {
    let slack = Slack { sender, settings, content };
    if content.grouping_key.is_empty() {
        return slack.post(to, "").await.map(drop);
    }
    let parts = [settings.api.as_str(), settings.token.expose(), to, content.grouping_key.as_str()];
    let key = parts.into_iter().fold(Digester::default(), Digester::part).finish();
    let threads = sender.slack_threads.get_or_init(|| Cache::new(MAX_THREADS));
    let Ok(slot) = threads.get_or_insert_with(&key, || Ok::<_, Infallible>(Arc::default()));
    let mut thread = slot.lock().await;
    // The update goes first: a retry may repeat it unseen, but not the reply.
    if let Some(first) = thread.as_ref().filter(|_| content.policy != Policy::Post)
        && !slack.update(first).await?
    {
        *thread = None;
    }
    match thread.as_ref() {
        None => *thread = slack.post(to, "").await?,
        Some(_) if content.policy == Policy::Update => {}
        Some(first) => drop(slack.post(to, &first.ts).await?),
    }
    Ok(())
}

struct Slack<'a> {
    sender: &'a Sender,
    settings: &'a Settings,
    content: &'a Content,
}

impl Slack<'_> {
    /// `thread` is empty for a message of its own.
    async fn post(&self, channel: &str, thread: &str) -> Result<Option<Posted>, Failure> {
        let (settings, content) = (self.settings, self.content);
        let username = if content.username.is_empty() { &settings.username } else { &content.username };
        let icon = if content.icon.is_empty() { &settings.icon } else { &content.icon };
        let unfurl = if settings.unfurls { "" } else { "false" };
        let fields: [(&str, &str); 10] = [
            ("channel", channel),
            ("text", &content.text),
            ("attachments", &content.attachments),
            ("blocks", &content.blocks),
            ("username", username),
            (if icon.contains("://") { "icon_url" } else { "icon_emoji" }, icon),
            ("unfurl_links", unfurl),
            ("unfurl_media", unfurl),
            ("thread_ts", thread),
            ("reply_broadcast", if content.broadcasts && !thread.is_empty() { "true" } else { "" }),
        ];
        let answer = self.call("chat.postMessage", &fields).await?;
        self.verdict(&answer)?;
        let posted = answer["channel"].as_str().zip(answer["ts"].as_str());
        Ok(posted.map(|(channel, ts)| Posted { channel: channel.to_owned(), ts: ts.to_owned() }))
    }

    /// False if the message is gone, or too old to edit.
    async fn update(&self, first: &Posted) -> Result<bool, Failure> {
        // Slack keeps the attachments of the old message unless it is given others.
        let attachments = if self.content.attachments.is_empty() { "[]" } else { self.content.attachments.as_str() };
        let fields: [(&str, &str); 5] = [
            ("channel", &first.channel),
            ("ts", &first.ts),
            ("text", &self.content.text),
            ("attachments", attachments),
            ("blocks", &self.content.blocks),
        ];
        let answer = self.call("chat.update", &fields).await?;
        if matches!(answer["error"].as_str(), Some("message_not_found" | "edit_window_closed")) {
            return Ok(false);
        }
        self.verdict(&answer).map(|()| true)
    }

    async fn call(&self, method: &str, fields: &[(&str, &str)]) -> Result<Value, Failure> {
        let call = Call::form(below(&self.settings.api, &[method]), fields).bearer(&self.settings.token);
        call.send(self.sender, self.settings.insecure).await?.accepted()
    }

    /// Slack refuses with the status 200.
    fn verdict(&self, answer: &Value) -> Result<(), Failure> {
        if answer["ok"] == true {
            return Ok(());
        }
        let Some(error) = answer["error"].as_str() else {
            return Err(Failure::passing("the answer is not one of Slack's API; check `apiURL`"));
        };
        let remedy = match error {
            "channel_not_found" | "not_in_channel" => "; check the channel's name, and invite the app to it",
            "invalid_auth" | "not_authed" | "token_revoked" | "account_inactive" => "; check `token`",
            "missing_scope" => "; give the app the scope chat:write",
            _ => "",
        };
        let message = format!("Slack answered `{}`{remedy}", quote(error, &[self.settings.token.expose()]));
        let passing =
            ["ratelimited", "rate_limited", "internal_error", "fatal_error", "service_unavailable", "request_timeout"];
        Err(if passing.contains(&error) { Failure::passing(message) } else { Failure::lasting(message) })
    }
}
