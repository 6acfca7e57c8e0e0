//! Reads the stream of one Application.

use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;
use tokio::time::timeout;

use super::AppId;
use crate::api::{Client, Refusal, Stream};
use crate::fields::Fields;
use crate::outage::Outage;
use crate::output::Spinner;

/// After this long with no news, the stream is opened again in case it has died unnoticed.
const QUIET: Duration = Duration::from_secs(30);

/// The states of one Application, through lost connections and restarts of the server.
pub struct Feed<'a> {
    id: &'a AppId,
    client: &'a Client,
    stream: Option<Stream>,
    version: u64,
    /// Whether the newest state has been asked for since the stream was opened.
    has_looked: bool,
}

fn version_of(app: &Value) -> u64 {
    app.text("metadata.resourceVersion").parse().unwrap_or_default()
}

impl<'a> Feed<'a> {
    /// It gives nothing that is older than `known`.
    pub fn new(id: &'a AppId, client: &'a Client, known: &Value) -> Self {
        Self { id, client, stream: None, version: version_of(known), has_looked: false }
    }

    /// None once it has been deleted.
    pub async fn next(&mut self, spinner: &Spinner) -> Result<Option<Value>> {
        let mut outage = Outage::default();
        loop {
            match self.try_next().await {
                Ok(Some(app)) if version_of(&app) < self.version => {}
                Ok(app) => return Ok(app),
                Err(error) => {
                    self.stream = None;
                    outage.bear(error, spinner).await?;
                }
            }
        }
    }

    async fn try_next(&mut self) -> Result<Option<Value>> {
        loop {
            let Some(stream) = &mut self.stream else {
                let route = route!("stream", "applications").with("name", &self.id.name);
                match self.client.stream(route.with("appNamespace", &self.id.namespace)).await {
                    Err(error) if Refusal::is_absence(&error) => return Ok(None),
                    stream => (self.stream, self.has_looked) = (Some(stream?), false),
                }
                continue;
            };
            // A stream says nothing of an Application that went before it was opened.
            if !std::mem::replace(&mut self.has_looked, true) {
                let app = self.client.find(self.id.route()).await?;
                self.version = self.version.max(app.as_ref().map_or(0, version_of));
                return Ok(app);
            }
            match timeout(QUIET, stream.next()).await {
                Ok(event) => {
                    let mut event = event?.context("the server has ended the stream")?;
                    return Ok((event.text("type") != "DELETED").then(|| event.at_mut("application").take()));
                }
                Err(_) => self.stream = None,
            }
        }
    }
}
