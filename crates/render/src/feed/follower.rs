//! The task behind a feed: wait for news, choose pins, render, publish.

use std::sync::Arc;

use futures::future::select_all;
use headway_model::Digester;
use headway_model::application::Refresh;
use headway_model::desired::{Desired, RenderFailure, Rendered};
use headway_source::{CommitId, PinMark, PinState, Remote, Revision, Status, Subscription};
use tokio::time::{Instant, sleep_until};

use super::Link;
use super::history::Verdict;
use super::pins::{self, Choice, recorded_at};
use super::track::Track;
use crate::engine::{Engine, Part};
use crate::fault::Fault;
use crate::recipe::Recipe;
use crate::{Recorded, Request};

/// A damaged mirror is usually back within moments, so this many attempts fail before anyone is told.
const QUIET_ATTEMPTS: u32 = 3;

pub(super) struct Follower {
    engine: Arc<Engine>,
    link: Arc<Link>,
    destination_namespace: Box<str>,
    /// One for each distinct repository and revision.
    subscriptions: Vec<Subscription>,
    tracks: Vec<Track>,
    last_good: Option<Arc<Rendered>>,
    owes_a_hard_refresh: bool,
    /// Attempts in a row that met a transient fault, and when to make the next.
    failures: u32,
    retry: Option<Instant>,
}

/// Why there is no render.
enum Setback {
    Failed(RenderFailure),
    /// The outcome is not known yet, and something will wake the task when it is.
    Pending,
}

impl Follower {
    pub fn new(
        engine: Arc<Engine>,
        link: Arc<Link>,
        request: &Request,
        sources: Vec<(Remote, Revision, Recipe)>,
    ) -> Self {
        let mut subscriptions: Vec<Subscription> = Vec::with_capacity(1);
        let mut tracks = Vec::with_capacity(sources.len());
        for (remote, revision, recipe) in sources {
            let shared =
                subscriptions.iter().position(|it| it.remote().key() == remote.key() && *it.revision() == revision);
            tracks.push(Track::new(shared.unwrap_or(subscriptions.len()), recipe));
            if shared.is_none() {
                subscriptions.push(engine.repositories.subscribe(&remote, &revision));
            }
        }
        Self {
            engine,
            link,
            destination_namespace: request.destination_namespace.as_str().into(),
            subscriptions,
            tracks,
            last_good: None,
            owes_a_hard_refresh: false,
            failures: 0,
            retry: None,
        }
    }

    pub async fn run(mut self) {
        loop {
            // Boxed, so that a feed at rest does not hold the room for a render.
            Box::pin(self.update()).await;
            self.wait().await;
        }
    }

    async fn wait(&mut self) {
        let wanted = self.tracks.iter_mut().flat_map(|track| &mut track.history.wanted);
        let changes = self.subscriptions.iter_mut().chain(wanted).map(|it| Box::pin(it.changed()));
        let retry = self.retry.take();
        tokio::select! {
            () = self.link.wake.notified() => {}
            _ = select_all(changes) => {}
            () = sleep_until(retry.unwrap_or_else(Instant::now)), if retry.is_some() => {}
        }
    }

    async fn update(&mut self) {
        let (refresh, recorded) = {
            let mut state = self.link.state.lock();
            (state.refresh.take(), state.recorded.clone())
        };
        if let Some(depth) = refresh {
            self.subscriptions.iter_mut().for_each(Subscription::refresh);
            self.owes_a_hard_refresh |= depth == Refresh::Hard;
        }
        // A subscription keeps waking its owner until it is asked for its status.
        self.tracks.iter_mut().flat_map(|track| &mut track.history.wanted).for_each(|it| _ = it.status());
        let statuses = self.statuses();
        let is_waiting = statuses.iter().any(|status| status.is_waiting);
        let Some(states) = statuses.into_iter().map(|status| status.known).collect::<Option<Vec<_>>>() else { return };

        let (outcome, outage) = match self.choose_pins(&states, &recorded).await {
            Err(failure) => (Err(failure), None),
            Ok(pins) => {
                let afresh = !is_waiting && std::mem::take(&mut self.owes_a_hard_refresh);
                let outage = states.iter().find_map(|state| state.outage.as_deref()).map(str::to_owned);
                match self.render(&pins, &recorded, afresh).await {
                    Ok(rendered) => (Ok(rendered), outage),
                    Err(Setback::Failed(failure)) => (Err(failure), outage),
                    Err(Setback::Pending) => return,
                }
            }
        };
        // Pins that moved during the render are taken up at once, and the feed is not settled in between.
        let marks: Vec<_> = self.subscriptions.iter().zip(&states).map(|(it, state)| it.mark(state)).collect();
        let has_news = marks.iter().any(PinMark::has_moved);
        self.link.publish(Desired { outcome: Some(outcome), settled: !is_waiting && !has_news, outage }, marks);
        if has_news {
            self.link.wake.notify_one();
        }
    }

    /// Reads until two readings agree, so that no two sources are seen on either side of one listing.
    fn statuses(&mut self) -> Vec<Status> {
        let mut read = || self.subscriptions.iter_mut().map(Subscription::status).collect::<Vec<_>>();
        let mut statuses = read();
        while statuses.len() > 1 && std::mem::replace(&mut statuses, read()) != statuses {}
        statuses
    }

    /// A pin for each subscription.
    async fn choose_pins(&self, states: &[PinState], recorded: &Recorded) -> Result<Vec<CommitId>, RenderFailure> {
        let mut pins = Vec::with_capacity(states.len());
        for (index, (subscription, state)) in self.subscriptions.iter().zip(states).enumerate() {
            let mut users = self.tracks.iter().enumerate().filter(|(_, track)| track.subscription == index);
            let compared = users.clone().find_map(|(source, _)| recorded_at(&recorded.compared, source));
            // A status that loses its record does not take away what is in force.
            let compared = compared.or_else(|| users.clone().find_map(|(_, track)| track.commit()));
            pins.push(match pins::choose(subscription.remote(), subscription.revision(), state, compared) {
                Choice::Pinned(commit) => commit,
                Choice::Failed(failure) => return Err(failure),
                Choice::Recorded { commit, .. } if users.all(|(_, track)| track.commit() == Some(commit)) => commit,
                Choice::Recorded { commit, otherwise } => {
                    let mirror = subscription.mirror().clone();
                    let is_on_disk = self.engine.lookups.run(move || mirror.has(commit)).await == Ok(true);
                    is_on_disk.then_some(commit).ok_or(otherwise)?
                }
            });
        }
        Ok(pins)
    }

    async fn render(&mut self, pins: &[CommitId], recorded: &Recorded, afresh: bool) -> Result<Arc<Rendered>, Setback> {
        let failures = std::mem::take(&mut self.failures);
        let mut parts = Vec::with_capacity(self.tracks.len());
        for (index, track) in self.tracks.iter_mut().enumerate() {
            let (source, pin) = (&self.subscriptions[track.subscription], pins[track.subscription]);
            let failed = |fault: Fault| {
                let message = format!("cannot render {} at commit {}: {fault}", source.remote(), pin.short());
                Setback::Failed(RenderFailure { message, transient: fault.is_transient() })
            };
            // A retry after a failure that was reported is no news.
            if track.commit() != Some(pin) && failures <= QUIET_ATTEMPTS {
                self.link.unsettle(&mut self.link.state.lock());
            }
            let part = match track.render(&self.engine, source, pin, afresh).await {
                Err(fault) if fault.is_transient() => {
                    self.failures = failures.saturating_add(1);
                    self.retry = Some(Instant::now() + self.engine.timing.back_off(self.failures));
                    return Err(if self.failures <= QUIET_ATTEMPTS { Setback::Pending } else { failed(fault) });
                }
                part => part.map_err(failed)?,
            };
            let earlier: Vec<CommitId> =
                [&recorded.synced, &recorded.compared].into_iter().filter_map(|it| recorded_at(it, index)).collect();
            match track.judge(&self.engine, source, pin, &part.output, &earlier).await {
                Verdict::Clear => parts.push(part),
                Verdict::Broken(error) => return Err(failed(Fault::Unreadable(error))),
                Verdict::Pending => return Err(Setback::Pending),
            }
        }
        Ok(self.assemble(pins, &parts))
    }

    fn assemble(&mut self, pins: &[CommitId], parts: &[Part]) -> Arc<Rendered> {
        // The namespace decides where the manifests land, so another one is another target.
        let digester = Digester::default().part(&*self.destination_namespace);
        let digest = parts.iter().fold(digester, |digester, part| digester.part(part.digest)).finish();
        let revisions: Vec<String> = self.tracks.iter().map(|track| pins[track.subscription].to_string()).collect();
        let mut is_same = true;
        for (track, part) in self.tracks.iter_mut().zip(parts) {
            let before = track.last_good.replace(part.output.clone());
            is_same &= before.is_some_and(|before| Arc::ptr_eq(&before, &part.output) || before == part.output);
        }
        let manifests = match (self.last_good.as_ref().filter(|good| is_same && good.digest == digest), parts) {
            (Some(good), _) if good.revisions == revisions => return good.clone(),
            (Some(good), _) => good.manifests.clone(),
            (None, [only]) => only.output.manifests.clone(),
            (None, _) => parts.iter().flat_map(|part| part.output.manifests.iter().cloned()).collect(),
        };
        let source_types = self.tracks.iter().map(|track| track.recipe.source_type()).collect();
        self.last_good.insert(Arc::new(Rendered { revisions, source_types, digest, manifests })).clone()
    }
}
