//! The task behind a feed: wait for news, choose pins, start renders, publish.

use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use futures::FutureExt;
use futures::future::select_all;
use headway_model::Digester;
use headway_model::desired::{Desired, RenderFailure, Rendered};
use headway_source::{CommitId, Signed};

use super::Link;
use super::address::Resolver;
use super::history::Verdict;
use super::input::{Input, Mark, Reading};
use super::pins::recorded_at;
use super::signature::SignatureCheck;
use super::track::{Progress, Track};
use super::watchlist::Watchlist;
use crate::engine::{Assignment, Engine, Part};
use crate::fault::Fault;
use crate::job::{Answer, Pinned, Pins};
use crate::plugin::Changes;
use crate::{Recorded, Request, Surroundings, directory, recipe};

/// How long a feed whose own folder a commit has not touched lets the others go ahead.
const HEAD_START: Duration = Duration::from_millis(250);

pub(super) struct Follower {
    engine: Arc<Engine>,
    link: Arc<Link>,
    request: Arc<Request>,
    watchlist: Watchlist,
    plugins: Changes,
    /// One for each source.
    tracks: Vec<Track>,
    /// Each with the index of its source.
    signatures: Vec<(usize, SignatureCheck)>,
    last_good: Option<Arc<Rendered>>,
}

/// Where in the watchlist a source and its needs are.
struct Places {
    source: usize,
    needs: Vec<usize>,
}

/// What one update goes by.
struct Round {
    recorded: Arc<Recorded>,
    surroundings: Surroundings,
    era: u64,
    places: Vec<Places>,
    /// One for each entry of the watchlist.
    readings: Vec<Reading>,
}

/// Why there is no render.
enum Setback {
    Failed(RenderFailure),
    /// The outcome is not known yet, and something will wake the task when it is.
    Pending,
}

impl Round {
    fn is_listing(&self) -> bool {
        self.readings.iter().any(|reading| reading.is_waiting)
    }
}

impl Follower {
    pub fn new(
        engine: Arc<Engine>,
        link: Arc<Link>,
        request: Request,
        folders: Vec<Option<Vec<u8>>>,
        surroundings: &Surroundings,
    ) -> Self {
        let tracks = folders.into_iter().map(Track::new).collect();
        let signatures =
            request.signatures.iter().map(|(index, it)| (*index, SignatureCheck::new(it.clone()))).collect();
        let plugins = engine.plugins.changes();
        let mut follower = Self {
            engine,
            link,
            request: request.into(),
            watchlist: Watchlist::default(),
            plugins,
            tracks,
            signatures,
            last_good: None,
        };
        // At once, so that the pins in force outlast a feed that this one replaces.
        follower.subscribe(surroundings);
        follower
    }

    /// Boxed, or each future around this one would have room for another copy.
    pub async fn run(mut self: Box<Self>) {
        loop {
            // Boxed, so that a feed at rest does not hold the room for an update.
            Box::pin(self.update()).await;
            self.wait().await;
            if self.is_a_bystander() {
                self.link.unsettle();
                let _ = Box::pin(tokio::time::timeout(HEAD_START, self.link.wake.notified())).await;
            }
        }
    }

    /// One commit to a monorepo wakes thousands of feeds, and most of them will find that it changes nothing.
    fn is_a_bystander(&self) -> bool {
        let ([track], Some(Input::Git(source))) = (&self.tracks[..], self.watchlist.inputs.first()) else {
            return false;
        };
        let seen = track.in_force.as_ref().and_then(|(_, revision)| CommitId::parse(revision));
        self.link.state.lock().refresh.is_none()
            && seen.zip(track.path.as_ref()).is_some_and(|(seen, folder)| source.is_a_bystander(seen, folder))
    }

    async fn wait(&mut self) {
        let mut news = vec![self.link.wake.notified().boxed(), self.plugins.changed().boxed()];
        news.extend(self.watchlist.inputs.iter_mut().map(|input| input.changed().boxed()));
        news.extend(self.tracks.iter_mut().map(|track| track.changed(&self.engine).boxed()));
        news.extend(self.signatures.iter_mut().map(|(_, check)| check.changed(&self.engine).boxed()));
        select_all(news).await;
    }

    async fn update(&mut self) {
        let (refresh, recorded, surroundings, era) = {
            let mut state = self.link.state.lock();
            (state.refresh.take(), state.recorded.clone(), state.surroundings.clone(), state.era)
        };
        // Both only grow, so the sum changes when either does.
        let era = era + self.plugins.count();
        let places = self.subscribe(&surroundings);
        if let Some(depth) = refresh {
            self.watchlist.inputs.iter_mut().for_each(Input::refresh);
            self.tracks.iter_mut().for_each(|track| track.refresh(depth));
        }
        self.tracks.iter_mut().for_each(|track| track.history.take_note());
        let round = Round { recorded, surroundings, era, places, readings: self.watchlist.read() };

        let (outcome, outage) = match self.choose_pins(&round).await {
            Err(setback) => {
                self.tracks.iter_mut().for_each(Track::halt);
                match setback {
                    Setback::Failed(failure) => (Err(failure), None),
                    Setback::Pending => return self.link.unsettle(),
                }
            }
            Ok(pins) => match self.render(&round, &pins).await {
                Ok(rendered) => (Ok(rendered), outage(&round)),
                Err(Setback::Failed(failure)) => (Err(failure), outage(&round)),
                Err(Setback::Pending) => return,
            },
        };
        // Pins that moved meanwhile are taken up at once, and the feed is not settled in between.
        let is_listing = round.is_listing();
        let marks: Vec<Mark> = round.readings.into_iter().filter_map(|reading| reading.mark).collect();
        let has_news = marks.iter().any(Mark::has_moved);
        let desired = Desired { outcome: Some(outcome), settled: !is_listing && !has_news, outage };
        self.link.publish(desired, marks, self.tracks.iter().any(Track::waits_for_the_disk));
        if has_news {
            self.link.wake.notify_one();
        }
    }

    /// Follows what the sources and their needs name now, and nothing else.
    fn subscribe(&mut self, surroundings: &Surroundings) -> Vec<Places> {
        let Engine { local, options, .. } = &*self.engine;
        let uploaded = self.request.upload.as_ref().and_then(|upload| upload.standing_for(&self.request.sources));
        let local = uploaded.as_ref().unwrap_or(local);
        let resolver = Resolver { project: &self.request.project, surroundings, local, offline: options.offline };
        let mut renewal = self.watchlist.renew(&self.engine);
        let places = self.request.sources.iter().zip(&self.tracks).enumerate().map(|(index, (source, track))| Places {
            source: renewal.place(resolver.source(source, self.request.revisions.get(index))),
            needs: track.needs.iter().map(|need| renewal.place(resolver.need(need, source))).collect(),
        });
        places.collect()
    }

    /// A pin for each source.
    async fn choose_pins(&mut self, round: &Round) -> Result<Vec<Pinned>, Setback> {
        let answers = round.places.iter().map(|places| round.readings[places.source].answer.clone());
        let answers: Vec<Answer> = answers.collect::<Option<_>>().ok_or(Setback::Pending)?;
        let mut pins = Vec::with_capacity(answers.len());
        for (answer, Places { source: place, .. }) in answers.into_iter().zip(&round.places) {
            pins.push(match answer {
                Ok(pinned) => pinned,
                Err(failure) if round.readings[*place].has_never_answered => match self.stand_in(round, *place).await {
                    Poll::Ready(pinned) => pinned.ok_or(Setback::Failed(failure))?,
                    Poll::Pending => return Err(Setback::Pending),
                },
                Err(failure) => return Err(Setback::Failed(failure)),
            });
        }
        self.check_signatures(round, &pins).map(|()| pins)
    }

    fn check_signatures(&mut self, round: &Round, pins: &[Pinned]) -> Result<(), Setback> {
        let mut is_pending = false;
        for (index, check) in &mut self.signatures {
            let Some((places, pinned)) = round.places.get(*index).zip(pins.get(*index)) else { continue };
            let (input, tag) = (&self.watchlist.inputs[places.source], round.readings[places.source].tag);
            let (cause, transient) = match (input, CommitId::parse(&pinned.revision)) {
                (Input::Git(source), Some(commit)) => match check.advance(&self.engine, source, Signed { commit, tag })
                {
                    Poll::Ready(Err(failure)) => (failure.message, failure.is_transient),
                    progress => {
                        is_pending |= progress.is_pending();
                        continue;
                    }
                },
                _ => ("only commits and tags can be signed".to_owned(), false),
            };
            let message = format!("cannot verify the signature of {}: {cause}", input.describe(pinned));
            return Err(Setback::Failed(RenderFailure { message, transient }));
        }
        if is_pending { Err(Setback::Pending) } else { Ok(()) }
    }

    /// What was last compared, for an input whose repository has never answered.
    async fn stand_in(&mut self, round: &Round, place: usize) -> Poll<Option<Pinned>> {
        let mut users = (0..self.tracks.len()).filter(|index| round.places[*index].source == place);
        let in_force = users.clone().find_map(|index| self.tracks[index].in_force.as_ref());
        let compared = users.find_map(|index| recorded_at(&round.recorded.compared, index));
        self.watchlist.inputs[place].stand_in(&self.engine, compared, in_force).await
    }

    async fn render(&mut self, round: &Round, pins: &[Pinned]) -> Result<Arc<Rendered>, Setback> {
        let progress: Vec<Progress> = (0..pins.len()).map(|index| self.advance(round, pins, index)).collect();
        if progress.iter().any(|it| matches!(it, Progress::Moved)) {
            self.link.unsettle();
        }
        // A failure is told at once, whatever the other sources are still busy with.
        let mut parts = Vec::with_capacity(pins.len());
        for (index, progress) in progress.into_iter().enumerate() {
            let Progress::Done(result) = progress else { continue };
            let verdict = match &result {
                Ok(part) => self.judge(round, index, &pins[index], part).await,
                Err(_) => Verdict::Clear,
            };
            let fault = match (result, verdict) {
                (Err(fault), _) => fault,
                (Ok(_), Verdict::Broken(error)) => Fault::Unreadable(error),
                (Ok(_), Verdict::Pending) => continue,
                (Ok(part), Verdict::Clear) => {
                    parts.push(part);
                    continue;
                }
            };
            let what = self.watchlist.inputs[round.places[index].source].describe(&pins[index]);
            let message = format!("cannot render {what}: {fault}");
            return Err(Setback::Failed(RenderFailure { message, transient: fault.is_transient() }));
        }
        if parts.len() < pins.len() { Err(Setback::Pending) } else { Ok(self.assemble(round, pins, &parts)) }
    }

    fn advance(&mut self, round: &Round, pins: &[Pinned], index: usize) -> Progress {
        let (track, pinned) = (&mut self.tracks[index], pins[index].clone());
        track.in_force = Some((pinned.origin, pinned.revision.clone()));
        let Some(path) = track.path.clone() else { return Progress::Done(Ok(Part::nothing())) };
        let lenders = self.request.sources.iter().zip(pins).filter_map(|(it, pin)| Some((recipe::lent_as(it)?, pin)));
        let sources = lenders.clone().fold(Digester::default().part(pinned.id), |all, (_, pin)| all.part(pin.id));
        let references = lenders.map(|(name, pin)| (name.to_owned(), pin.files.clone())).collect();
        let needs = track.needs.iter().zip(&round.places[index].needs);
        let answers = needs.filter_map(|(need, place)| Some((need.clone(), round.readings[*place].answer.clone()?)));
        let (request, surroundings) = (self.request.clone(), round.surroundings.clone());
        let pins = Arc::new(Pins::new(references, answers.collect()));
        let was_a_plugins = round.recorded.by_plugin.get(index) == Some(&true);
        let assignment = Assignment { request, index, path, pinned, pins, surroundings, was_a_plugins };
        track.advance(&self.engine, assignment, sources.finish(), round.era, round.is_listing())
    }

    /// Whether the files that `part` skipped may be skipped for this Application.
    async fn judge(&mut self, round: &Round, index: usize, pinned: &Pinned, part: &Part) -> Verdict {
        let (track, output) = (&mut self.tracks[index], &part.output);
        let earlier = track.earlier(output).filter(|_| !output.skipped.is_empty());
        if let Some(skipped) = earlier.and_then(|good| directory::declared_before(&output.skipped, &good.manifests)) {
            return Verdict::Broken(skipped.error.clone());
        }
        let records = [&round.recorded.synced, &round.recorded.compared];
        let recorded: Vec<&str> = records.into_iter().filter_map(|it| recorded_at(it, index)).collect();
        let input = &self.watchlist.inputs[round.places[index].source];
        track.history.judge(&self.engine, input, &pinned.revision, output, &recorded).await
    }

    fn assemble(&mut self, round: &Round, pins: &[Pinned], parts: &[Part]) -> Arc<Rendered> {
        // The namespace decides where the manifests land, so another one is another target.
        let digester = Digester::default().part(&self.request.destination_namespace);
        let digest = parts.iter().fold(digester, |digester, part| digester.part(part.digest)).finish();
        let revisions: Vec<String> = pins.iter().map(|pinned| pinned.revision.to_string()).collect();
        let mut is_same = true;
        for (track, part) in self.tracks.iter_mut().zip(parts) {
            let before = track.last_good.replace(part.clone()).map(|before| before.output);
            is_same &= before.is_some_and(|before| Arc::ptr_eq(&before, &part.output) || before == part.output);
        }
        let needs = round.places.iter().flat_map(|places| &places.needs);
        let further = needs.filter_map(|place| Some((*place, round.readings[*place].answer.as_ref()?.as_ref().ok()?)));
        let further_pins: Vec<_> =
            further.clone().filter_map(|(place, pinned)| self.watchlist.inputs[place].as_further(pinned)).collect();
        let manifests = match (self.last_good.as_ref().filter(|good| is_same && good.digest == digest), parts) {
            (Some(good), _) if good.revisions == revisions && good.further_pins == further_pins => return good.clone(),
            (Some(good), _) => good.manifests.clone(),
            (None, [only]) => only.output.manifests.clone(),
            (None, _) => parts.iter().flat_map(|part| part.output.manifests.iter().cloned()).collect(),
        };
        let source_types = parts.iter().map(|part| part.tool.clone()).collect();
        let pins = pins.iter().chain(further.map(|(_, pinned)| pinned));
        let pins = pins.fold(Digester::default(), |all, pinned| all.part(pinned.id)).finish();
        let rendered = Rendered { revisions, source_types, digest, pins, further_pins, manifests };
        self.last_good.insert(Arc::new(rendered)).clone()
    }
}

/// The first outage during which a pin stays in force. A further pin that was never had is a failure instead.
fn outage(round: &Round) -> Option<String> {
    let sources = round.places.iter().map(|places| &round.readings[places.source]);
    let pinned = round.readings.iter().filter(|reading| matches!(reading.answer, Some(Ok(_))));
    sources.chain(pinned).find_map(|reading| reading.outage.as_deref()).map(str::to_owned)
}
