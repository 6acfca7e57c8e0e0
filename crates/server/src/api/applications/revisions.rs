//! The revisions that a request names, and what the sources say about them.

use headway_model::Time;
use headway_model::application::{Application, Source};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::access::Named;
use crate::api::{Call, Code, Result, without_empty};

/// One for each source, empty where none is named. `positions` count from 1.
pub(super) fn by_source(app: &Application, single: &str, positions: &[i64], several: &[String]) -> Result<Vec<String>> {
    let invalid = |message: &str| Code::InvalidArgument.error(message);
    let mut revisions = vec![String::new(); app.spec.sources().len()];
    if !app.spec.has_plural_sources() || (revisions.len() == 1 && positions.is_empty()) {
        revisions.iter_mut().for_each(|revision| single.trim().clone_into(revision));
    } else if positions.is_empty() && !matches!(single, "" | "HEAD") {
        let is_followed = app.spec.sources().first().is_some_and(|source| source.target_revision() == single);
        if !is_followed {
            return Err(invalid("the Application has several sources; name `revisions` with their `sourcePositions`"));
        }
    }
    if positions.len() != several.len() {
        return Err(invalid("`revisions` and `sourcePositions` must have the same length"));
    }
    for (position, revision) in positions.iter().zip(several) {
        let place = usize::try_from(*position).ok().and_then(|position| revisions.get_mut(position.checked_sub(1)?));
        revision.trim().clone_into(place.ok_or_else(|| invalid("source position is out of range"))?);
    }
    Ok(revisions)
}

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Query {
    #[serde(flatten)]
    app: Named,
    revision: String,
    source_index: u32,
    /// An id of the history, whose sources are meant in place of the spec's.
    version_id: Option<i64>,
}

impl Query {
    fn source<'a>(&self, app: &'a Application) -> Result<&'a Source> {
        let sources = match self.version_id {
            None => app.spec.sources(),
            Some(id) => {
                let entry = app.status.iter().flat_map(|status| &status.history).find(|entry| entry.id == id);
                let unknown = || Code::InvalidArgument.error(format!("revision history not found for version ID {id}"));
                entry.ok_or_else(unknown)?.sources()
            }
        };
        let (index, count) = (self.source_index, sources.len());
        let unknown = || Code::InvalidArgument.error(format!("source index {index} not found among {count} sources"));
        sources.get(index as usize).ok_or_else(unknown)
    }
}

pub(super) async fn commit(call: Call, query: Query) -> Result<Value> {
    let app = query.app.find(&call, "get").await?;
    let commit = call.api.controller.commit(&app, query.source(&app)?, &query.revision).await?;
    let date = Time(Timestamp::from_second(commit.seconds).unwrap_or_default());
    Ok(json!({"author": commit.author, "date": date, "message": commit.message, "tags": commit.tags}))
}

pub(super) async fn chart(call: Call, query: Query) -> Result<Value> {
    let app = query.app.find(&call, "get").await?;
    let chart = call.api.controller.chart(&app, query.source(&app)?, &query.revision).await?;
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let maintainer = |person: &Value| match (text(&person["name"]), text(&person["email"])) {
        (name, address) if address.is_empty() => name,
        (name, address) => format!("{name} <{address}>").trim().to_owned(),
    };
    let maintainers: Vec<_> = chart["maintainers"].as_array().into_iter().flatten().map(maintainer).collect();
    Ok(json!({"description": text(&chart["description"]), "home": text(&chart["home"]), "maintainers": maintainers}))
}

pub(super) async fn artifact(call: Call, query: Query) -> Result<Value> {
    let app = query.app.find(&call, "get").await?;
    let annotations = call.api.controller.annotations(&app, query.source(&app)?, &query.revision).await?;
    let standard = |name: &str| annotations.get(&format!("org.opencontainers.image.{name}"));
    Ok(without_empty(json!({
        "createdAt": standard("created"),
        "authors": standard("authors"),
        "docsUrl": standard("documentation"),
        "sourceUrl": standard("source"),
        "version": standard("version"),
        "description": standard("description"),
    })))
}
