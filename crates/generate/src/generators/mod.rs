//! Walks a set's generators, and gathers their parameters.

mod clusters;
mod combine;
mod git;
mod list;
mod services;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use headway_model::application_set::{self as model, Generator, LabelSelector, TemplateOverride};
use jiff::Timestamp;
use serde_json::Map;

use crate::budget::{Budget, MAX_INPUTS, MAX_PARAMETER_SETS, weight};
use crate::evaluation::Evaluator;
use crate::inputs::{Asked, Service};
use crate::parameters::{Parameters, flatten};
use crate::template::Templater;

/// Why there are no parameters. That is never the same as an empty list of them.
#[derive(Debug)]
pub(crate) enum Setback {
    /// An input has not answered yet.
    Pending,
    Failed(String),
}

type Outcome<T = Vec<Parameters>> = Result<T, Setback>;

/// What one top-level generator gives.
pub(crate) struct Batch<'a> {
    /// Such as `spec.generators[0].list`.
    pub field: String,
    pub template: Option<&'a TemplateOverride>,
    pub parameters: Vec<Parameters>,
}

pub(crate) struct Walk<'a> {
    given: &'a Evaluator<'a>,
    templater: &'a Templater,
    now: Timestamp,
    /// How many matrix and merge generators are around the one at hand.
    depth: usize,
    pub budget: Budget,
    pub asked: Asked,
    pub warnings: BTreeSet<String>,
    /// A read failed that may succeed later.
    pub is_transient: bool,
}

#[derive(Clone, Copy)]
enum Kind<'a> {
    List(&'a model::ListGenerator),
    Clusters(&'a model::ClusterGenerator),
    Git(&'a model::GitGenerator),
    ScmProvider(&'a model::ScmProviderGenerator),
    Decisions(&'a model::ClusterDecisionGenerator),
    PullRequests(&'a model::PullRequestGenerator),
    Matrix(&'a model::MatrixGenerator),
    Merge(&'a model::MergeGenerator),
    Plugin(&'a model::PluginGenerator),
}

impl<'a> Kind<'a> {
    /// Those that an entry of `generators` has, each with its field and its template.
    fn all_in(field: &str, entry: &'a Generator) -> Outcome<Vec<(String, Self, Option<&'a TemplateOverride>)>> {
        let all = [
            ("list", entry.list.as_deref().map(|it| (Self::List(it), &it.template))),
            ("clusters", entry.clusters.as_deref().map(|it| (Self::Clusters(it), &it.template))),
            ("git", entry.git.as_deref().map(|it| (Self::Git(it), &it.template))),
            ("scmProvider", entry.scm_provider.as_deref().map(|it| (Self::ScmProvider(it), &it.template))),
            (
                "clusterDecisionResource",
                entry.cluster_decision_resource.as_deref().map(|it| (Self::Decisions(it), &it.template)),
            ),
            ("pullRequest", entry.pull_request.as_deref().map(|it| (Self::PullRequests(it), &it.template))),
            ("matrix", entry.matrix.as_deref().map(|it| (Self::Matrix(it), &it.template))),
            ("merge", entry.merge.as_deref().map(|it| (Self::Merge(it), &it.template))),
            ("plugin", entry.plugin.as_deref().map(|it| (Self::Plugin(it), &it.template))),
        ];
        let present = |(name, it): &(&str, Option<(Self, &'a Option<TemplateOverride>)>)| {
            it.map(|(kind, template)| (format!("{field}.{name}"), kind, template.as_ref()))
        };
        let found: Vec<_> = all.iter().filter_map(present).collect();
        if found.is_empty() {
            // The API server drops a misspelt name, and to give nothing here would delete the Applications.
            let names = all.map(|(name, _)| name).join(", ");
            return Err(failed(field, format!("it names no generator; write one of {names}, with at least `{{}}`")));
        }
        Ok(found)
    }
}

impl<'a> Walk<'a> {
    pub fn new(given: &'a Evaluator<'a>, templater: &'a Templater, now: Timestamp) -> Self {
        let (budget, asked, warnings) = (Budget::new(), Asked::default(), BTreeSet::new());
        Self { given, templater, now, depth: 0, budget, asked, warnings, is_transient: false }
    }

    pub fn all<'g>(&mut self, entries: &'g [Generator]) -> Outcome<Vec<Batch<'g>>> {
        let mut batches = Vec::new();
        for (index, entry) in entries.iter().enumerate() {
            let place = format!("spec.generators[{index}]");
            for (field, kind, template) in Kind::all_in(&place, entry)? {
                let parameters = self.run(&field, kind).and_then(|all| select(&place, entry.selector.as_ref(), all));
                batches.push(parameters.map(|parameters| Batch { field, template, parameters }));
            }
        }
        gather(batches)
    }

    fn run(&mut self, field: &str, kind: Kind<'_>) -> Outcome {
        match kind {
            Kind::List(it) => self.list(field, it),
            Kind::Clusters(it) => self.clusters(field, it),
            Kind::Git(it) => self.git(field, it),
            Kind::ScmProvider(it) => self.hosted(field, Service::ScmProvider, it, &it.values),
            Kind::PullRequests(it) => self.hosted(field, Service::PullRequests, it, &it.values),
            Kind::Plugin(it) => self.hosted(field, Service::Plugin, it, &it.values),
            Kind::Decisions(it) => self.decisions(field, it),
            Kind::Matrix(it) => self.matrix(field, it),
            Kind::Merge(it) => self.merge(field, it),
        }
    }

    /// Adds one set of parameters to a generator's, with the generator's `values` filled in from it.
    fn emit(
        &mut self,
        field: &str,
        all: &mut Vec<Parameters>,
        mut parameters: Parameters,
        values: &Option<BTreeMap<String, String>>,
    ) -> Outcome<()> {
        let (scope, mut filled) = (self.templater.with(&parameters, self.now), Map::new());
        for (key, text) in values.iter().flatten() {
            let value = scope.fill(&format!("{field}.values.{key}"), text);
            let value = value.map_err(|cause| Setback::Failed(format!("{cause} (for {})", parameters.origin)))?;
            filled.insert(key.clone(), value.into());
        }
        parameters.set_values(filled, self.templater.is_go());
        if all.len() >= MAX_PARAMETER_SETS {
            return Err(failed(
                field,
                format!("it gives more than {MAX_PARAMETER_SETS} sets of parameters; narrow it"),
            ));
        }
        self.budget.spend(weight(&parameters.values)).map_err(|cause| failed(field, cause))?;
        all.push(parameters);
        Ok(())
    }

    fn check_room_for_input(&self, field: &str) -> Outcome<()> {
        if self.asked.count() < MAX_INPUTS {
            return Ok(());
        }
        Err(failed(field, format!("the set follows more than {MAX_INPUTS} revisions and services; split it")))
    }
}

fn failed(field: &str, cause: impl Display) -> Setback {
    Setback::Failed(format!("{field}: {cause}"))
}

/// A failure is told at once. What is pending does not stop the rest, so that all inputs are asked for together.
fn gather<T>(outcomes: impl IntoIterator<Item = Outcome<T>>) -> Outcome<Vec<T>> {
    let (mut all, mut is_pending) = (Vec::new(), false);
    for outcome in outcomes {
        match outcome {
            Ok(one) => all.push(one),
            Err(Setback::Pending) => is_pending = true,
            Err(failure) => return Err(failure),
        }
    }
    if is_pending { Err(Setback::Pending) } else { Ok(all) }
}

fn select(field: &str, selector: Option<&LabelSelector>, mut all: Vec<Parameters>) -> Outcome {
    if let Some(selector) = selector {
        selector.check().map_err(|invalid| failed(&format!("{field}.selector"), invalid))?;
        all.retain(|parameters| selector.matches(&flatten(&parameters.values)));
    }
    Ok(all)
}
