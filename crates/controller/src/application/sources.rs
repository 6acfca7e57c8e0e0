//! The renders that an Application follows: that of its spec, and that of its operation where it differs.

use std::sync::Arc;

use headway_model::application::{Application, Refresh, Source, SourceType};
use headway_model::desired::{Desired, RenderFailure, Rendered};
use headway_model::signatures::Demand;
use headway_plan::admission::source_faults;
use headway_plan::policy::Placement;
use headway_plan::sync::{Wanted, local};
use headway_render::{Feed, Recorded, Renderer, Request, Surroundings};
use tokio::sync::Notify;

pub(super) type Outcome = Result<Arc<Rendered>, RenderFailure>;

#[derive(Default)]
pub(super) struct Sources {
    spec: Option<Followed>,
    operation: Option<Box<Followed>>,
    /// A sync keeps the render that it began with.
    kept: Option<(Vec<Source>, Arc<Rendered>)>,
    /// The signatures that were demanded of that render. Under other demands it must pass again.
    kept_under: Vec<(usize, Demand)>,
    /// The manifests that an operation brings with it, and what they declare.
    local: Option<(Option<Vec<String>>, Outcome)>,
    /// The refresh that has been passed on and not yet answered.
    refreshing: Option<Refresh>,
}

struct Followed {
    request: Request,
    feed: Arc<Feed>,
}

impl Sources {
    /// Returns what the spec declares, and what the operation applies, if that is known.
    pub fn follow(
        &mut self,
        renderer: &Renderer,
        app: &Application,
        placement: &Placement,
        surroundings: &Surroundings,
        wake: &Arc<Notify>,
    ) -> (Desired, Option<Outcome>) {
        // Sources whose demands cannot be worked out are not admitted, and so are not followed.
        let keyring = &surroundings.repositories.keyring;
        let demands = |sources: &[Source]| placement.policy.signature_demands(sources, keyring).unwrap_or_default();
        let follow = |known: Option<Followed>, sources: &[Source], revisions: &[String]| {
            let request = Request {
                revisions: revisions.to_vec(),
                signatures: demands(sources),
                ..Request::of(app, sources.to_vec(), &surroundings.settings)
            };
            let mut recorded = recorded(app, sources);
            // Nothing may stand in for a revision that an operation names.
            let named = recorded.compared.iter_mut().zip(revisions).filter(|(_, named)| !named.is_empty());
            named.for_each(|(compared, named)| {
                if compared != named {
                    compared.clear()
                }
            });
            match known {
                Some(known) if known.request == request => {
                    known.feed.set_surroundings(surroundings.clone());
                    known.feed.set_recorded(recorded);
                    known
                }
                // The old feed ends only after this, so that the pins in force outlast a change of the spec.
                _ => Followed {
                    feed: Arc::new(renderer.follow(request.clone(), surroundings.clone(), recorded, wake.clone())),
                    request,
                },
            }
        };
        let spec = follow(self.spec.take(), app.spec.sources(), &[]);
        if let Some(depth) = app.requested_refresh().filter(|depth| Some(*depth) > self.refreshing) {
            spec.feed.refresh(depth);
        }
        self.refreshing = app.requested_refresh();
        let desired = self.spec.insert(spec).feed.current();

        if let Some(sync) = Wanted::local(app) {
            let rendered = self.local.take().filter(|(known, _)| *known == sync.manifests);
            let rendered = rendered.map_or_else(|| local::render(app, sync), |(_, outcome)| outcome);
            self.local = Some((sync.manifests.clone(), rendered.clone()));
            return (desired, Some(rendered));
        }
        self.local = None;
        let Some(wanted) = Wanted::by(app).filter(|wanted| source_faults(&wanted.sources, placement).is_empty()) else {
            (self.operation, self.kept) = (None, None);
            return (desired, None);
        };
        // Two operations at the same revisions may differ in what those lead to, such as a remote base.
        self.kept.take_if(|_| app.operation_state().is_none_or(|state| state.phase.is_final()));
        let demanded = demands(&wanted.sources);
        if self.kept_under != demanded {
            (self.kept, self.kept_under) = (None, demanded);
        }
        let latest =
            desired.outcome.clone().and_then(Result::ok).map(|rendered| (app.spec.sources().to_vec(), rendered));
        self.kept =
            self.kept.take().into_iter().chain(latest).find(|(sources, rendered)| wanted.is_met_by(sources, rendered));
        if let Some((_, rendered)) = &self.kept {
            self.operation = None;
            return (desired, Some(Ok(rendered.clone())));
        }
        // A new feed resolves its revisions afresh, as an operation that names no commit must.
        let known = self.operation.take().map(|followed| *followed);
        let operation = follow(known, &wanted.sources, &wanted.revisions);
        let for_sync = self.operation.insert(Box::new(operation)).feed.current();
        // The same listing may have moved the spec's pins, and the status at the end of the sync must show that.
        let outcome = for_sync.outcome.filter(|_| for_sync.settled && desired.settled);
        self.kept = outcome.clone().and_then(Result::ok).map(|rendered| (wanted.sources, rendered));
        (desired, outcome)
    }

    pub fn feed(&self) -> Option<&Arc<Feed>> {
        self.spec.as_ref().map(|followed| &followed.feed)
    }

    pub fn refresh_answered(&mut self) {
        self.refreshing = None;
    }
}

/// The commits that the status records for these sources.
pub(crate) fn recorded(app: &Application, sources: &[Source]) -> Recorded {
    let Some(status) = &app.status else { return Recorded::default() };
    let align = |then: &[Source], revisions: &[String], counts: fn(&Source, &Source) -> bool| {
        let revision =
            |(index, now)| then.get(index).filter(|then| counts(then, now)).and(revisions.get(index)).cloned();
        sources.iter().enumerate().map(revision).map(Option::unwrap_or_default).collect()
    };
    let compared = status.sync.as_ref().and_then(|sync| {
        // This one may stand in for the pin, so it must be of the same revision too.
        let is_same = |then: &Source, now: &Source| {
            then.repo_url == now.repo_url && then.target_revision() == now.target_revision()
        };
        Some(align(sync.compared_to.as_ref()?.sources(), sync.revisions(), is_same))
    });
    let synced = status
        .history
        .last()
        .map(|entry| align(entry.sources(), entry.revisions(), |then, now| then.repo_url == now.repo_url));
    let then = status.sync.as_ref().and_then(|sync| sync.compared_to.as_ref()).map_or(&[][..], |it| it.sources());
    let tools = status.source_type.iter().chain(&status.source_types).zip(then.iter().zip(sources));
    let by_plugin = tools.map(|(tool, (then, now))| *tool == SourceType::Plugin && then == now).collect();
    Recorded { compared: compared.unwrap_or_default(), synced: synced.unwrap_or_default(), by_plugin }
}
