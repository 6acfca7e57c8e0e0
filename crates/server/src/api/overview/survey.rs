//! Filters, counts and orders Applications.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use headway_model::application::Application;
use serde::{Deserialize, Serialize};

use super::row::{State, cluster, health, last_sync, sync};
use crate::api::applications::selector;
use crate::api::{Code, Result};

const DEFAULT_LIMIT: u32 = 50;
const MAX_LIMIT: u32 = 1000;
/// Of each facet, beside those that are chosen.
const MAX_COUNTS: usize = 100;
const MAX_TERMS: usize = 100;
const FACETS: [&str; 6] = ["state", "health", "sync", "project", "cluster", "namespace"];

/// Within a facet any of the values will do, and every facet must fit.
#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub(super) struct Query {
    /// Words, each of which must be in the name, the project, the destination or a source.
    search: String,
    selector: String,
    state: Vec<String>,
    health: Vec<String>,
    sync: Vec<String>,
    project: Vec<String>,
    cluster: Vec<String>,
    /// Of the destination.
    namespace: Vec<String>,
    /// `attention`, which is the default, `name` or `synced`.
    sort: String,
    offset: u32,
    limit: Option<u32>,
}

/// How many would match if this value alone were chosen in its facet.
#[derive(Debug, PartialEq, Serialize)]
pub(super) struct Count {
    pub facet: &'static str,
    pub value: String,
    pub count: usize,
}

pub(super) struct Survey {
    pub total: usize,
    pub matching: usize,
    pub offset: usize,
    pub counts: Vec<Count>,
    pub window: Vec<Arc<Application>>,
}

impl Survey {
    /// `apps` are in the order of their names.
    pub fn of(apps: &[Arc<Application>], query: &Query) -> Result<Self> {
        let chosen = [&query.state, &query.health, &query.sync, &query.project, &query.cluster, &query.namespace];
        let words: Vec<_> = query.search.split_whitespace().map(str::to_ascii_lowercase).collect();
        if chosen.iter().any(|values| values.len() > MAX_TERMS) || words.len() > MAX_TERMS {
            return Err(Code::InvalidArgument.error(format!("a filter may have at most {MAX_TERMS} values or words")));
        }
        let selector = Some(&query.selector).filter(|it| !it.is_empty()).map(|it| selector::parse(it)).transpose()?;
        let no_labels = BTreeMap::new();

        let mut tallies: [BTreeMap<&str, usize>; FACETS.len()] = Default::default();
        let mut label_tally = BTreeMap::<_, usize>::new();
        let (mut matching, mut text) = (Vec::new(), String::new());
        for app in apps {
            let labels = app.metadata.labels.as_ref().unwrap_or(&no_labels);
            if !(selector.as_ref().is_none_or(|it| it.matches(labels)) && has_words(app, &words, &mut text)) {
                continue;
            }
            let (state, spec) = (State::of(app), &app.spec);
            let (health, sync) = (health(app).as_str(), sync(app).as_str());
            let values = [state.name(), health, sync, spec.project(), cluster(app), spec.destination.namespace()];
            let mut misses = values.iter().zip(chosen).enumerate().filter_map(|(facet, (value, chosen))| {
                (!chosen.is_empty() && !chosen.iter().any(|it| it == value)).then_some(facet)
            });
            let (miss, None) = (misses.next(), misses.next()) else { continue };
            for (facet, (tally, value)) in tallies.iter_mut().zip(values).enumerate() {
                if miss.is_none_or(|miss| miss == facet) {
                    *tally.entry(value).or_default() += 1;
                }
            }
            if miss.is_none() {
                labels.iter().for_each(|label| *label_tally.entry(label).or_default() += 1);
                matching.push((state, app));
            }
        }

        match query.sort.as_str() {
            "" | "attention" => matching.sort_by_key(|(state, _)| *state),
            "name" => {}
            "synced" => matching.sort_by_cached_key(|(_, app)| Reverse(last_sync(app).map(|time| time.0))),
            _ => return Err(Code::InvalidArgument.error("`sort` must be attention, name or synced")),
        }
        let mut counts = Vec::new();
        for ((facet, tally), chosen) in FACETS.into_iter().zip(tallies).zip(chosen) {
            let commonest = commonest(tally, |value| chosen.iter().any(|it| it == value));
            counts.extend(commonest.map(|(value, count)| Count { facet, value: value.to_owned(), count }));
        }
        let labels = commonest(label_tally, |_| false);
        counts.extend(labels.map(|((key, value), count)| Count {
            facet: "label",
            value: format!("{key}={value}"),
            count,
        }));

        let (offset, limit) = (query.offset as usize, query.limit.unwrap_or(DEFAULT_LIMIT).min(MAX_LIMIT) as usize);
        let window = matching.iter().skip(offset).take(limit).map(|(_, app)| Arc::clone(app)).collect();
        Ok(Self { total: apps.len(), matching: matching.len(), offset, counts, window })
    }
}

fn commonest<Value>(
    tally: BTreeMap<Value, usize>,
    is_chosen: impl Fn(&Value) -> bool,
) -> impl Iterator<Item = (Value, usize)> {
    let mut all: Vec<_> = tally.into_iter().collect();
    all.sort_by_key(|(_, count)| Reverse(*count));
    all.into_iter()
        .enumerate()
        .filter(move |(place, (value, _))| *place < MAX_COUNTS || is_chosen(value))
        .map(|it| it.1)
}

/// `text` is only a buffer.
fn has_words(app: &Application, words: &[String], text: &mut String) -> bool {
    if words.is_empty() {
        return true;
    }
    let spec = &app.spec;
    let sources =
        spec.sources().iter().flat_map(|it| [it.repo_url.as_str(), it.path(), it.chart.as_deref().unwrap_or_default()]);
    text.clear();
    for part in [app.name(), spec.project(), cluster(app), spec.destination.namespace()].into_iter().chain(sources) {
        text.extend([part, " "]);
    }
    text.make_ascii_lowercase();
    words.iter().all(|word| text.contains(word))
}
