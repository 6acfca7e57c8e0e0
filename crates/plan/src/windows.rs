//! Whether the project's sync windows let a sync go on now.

use headway_model::application::Application;
use headway_model::project::SyncWindow;
use headway_model::{Glob, parse_duration};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use crate::cron::Schedule;
use crate::policy::Placement;

/// How many openings and closings are looked at for the end of a wait. Windows may overlap for ever.
const LOOK_AHEAD: usize = 256;
/// Longer than anyone waits, and short enough for a calendar.
const LONGEST: SignedDuration = SignedDuration::from_hours(100 * 366 * 24);

/// The sync that asks.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub is_manual: bool,
    /// When it first did any work. None if it has done none.
    pub began: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Closed {
    /// Names the window and what would end the wait. It reads well after "blocked by".
    pub reason: String,
    /// When to ask again. None if only an edit can change the answer.
    pub until: Option<Timestamp>,
}

pub fn check(app: &Application, placement: &Placement, request: Request, now: Timestamp) -> Result<(), Closed> {
    let project = placement.policy.project.name();
    let mut windows = Vec::new();
    for window in assigned(app, placement) {
        windows.push(window.rule.as_ref().map(|rule| (window, rule)).map_err(|cause| Closed {
            reason: format!("{window} of the project {project}, which is invalid: {cause}; correct it"),
            until: None,
        })?);
    }
    let began_freely = request.began.is_some_and(|began| blocker(&windows, began, request.is_manual, false).is_none());
    let blocker_at = |time| blocker(&windows, time, request.is_manual, began_freely);
    let Some(window) = blocker_at(now) else { return Ok(()) };

    let next_change = |time: &Timestamp| windows.iter().filter_map(|(_, rule)| rule.next_change(*time)).min();
    let (mut until, mut ending) = (None, "with no end in sight; edit the project to go on".to_owned());
    for time in std::iter::successors(next_change(&now), next_change).take(LOOK_AHEAD) {
        until = Some(time);
        if blocker_at(time).is_none() {
            ending = format!("until {time}");
            break;
        }
    }
    let state = if window.is_active(now) { "" } else { ", which is closed" };
    Err(Closed { reason: format!("{window} of the project {project}{state} {ending}"), until })
}

/// The project's windows that apply to this Application.
pub fn assigned<'a>(app: &'a Application, placement: &'a Placement) -> impl Iterator<Item = &'a Window> {
    let cluster = &placement.cluster;
    let clusters = [cluster.server.as_str(), &cluster.name, app.spec.destination.server(), app.spec.destination.name()];
    placement.policy.windows.iter().filter(move |window| {
        let Ok([by_name, by_cluster, by_namespace]) = &window.selectors else { return true };
        let selects = |globs: &[Glob], texts: &[&str]| {
            (!globs.is_empty()).then(|| globs.iter().any(|glob| texts.iter().any(|text| glob.matches(text))))
        };
        let clusters: Vec<&str> = clusters.into_iter().filter(|text| !text.is_empty()).collect();
        let answers = [
            selects(by_name, &[app.name()]),
            selects(by_cluster, &clusters),
            selects(by_namespace, &[app.spec.destination.namespace()]),
        ];
        answers.contains(&Some(true)) && !(window.spec.and_operator == Some(true) && answers.contains(&Some(false)))
    })
}

/// An active deny blocks. Otherwise, if there are allows, one must be active. An exception holds only if all the
/// windows in the way grant it.
fn blocker<'a>(
    windows: &[(&'a Window, &Rule)],
    time: Timestamp,
    is_manual: bool,
    may_overrun: bool,
) -> Option<&'a Window> {
    let of_kind = |denies| windows.iter().filter(move |(_, rule)| rule.denies == denies);
    let mut in_the_way: Vec<_> = of_kind(true).filter(|(_, rule)| rule.is_active(time)).map(|(it, _)| *it).collect();
    if in_the_way.is_empty() && !of_kind(false).any(|(_, rule)| rule.is_active(time)) {
        in_the_way.extend(of_kind(false).map(|(window, _)| *window));
    }
    let all_grant = |flag: fn(&SyncWindow) -> Option<bool>| in_the_way.iter().all(|it| flag(&it.spec) == Some(true));
    let is_excepted = is_manual && all_grant(|it| it.manual_sync) || may_overrun && all_grant(|it| it.sync_overrun);
    let strictest = in_the_way.iter().min_by_key(|window| is_manual && window.spec.manual_sync == Some(true));
    strictest.copied().filter(|_| !is_excepted)
}

/// One window, compiled.
#[derive(Debug)]
pub struct Window {
    pub spec: SyncWindow,
    /// For names, clusters and namespaces. A window whose selectors cannot be read applies to all.
    selectors: Result<[Vec<Glob>; 3], String>,
    rule: Result<Rule, String>,
}

impl Window {
    pub fn new(spec: &SyncWindow) -> Self {
        let globs = |patterns: &Option<Vec<String>>| -> Result<Vec<Glob>, String> {
            patterns.iter().flatten().map(|pattern| Glob::new(pattern).map_err(|error| error.to_string())).collect()
        };
        let selectors = globs(&spec.applications)
            .and_then(|applications| Ok([applications, globs(&spec.clusters)?, globs(&spec.namespaces)?]));
        let rule = selectors.as_ref().map_err(Clone::clone).and_then(|_| Rule::read(spec));
        Self { spec: spec.clone(), selectors, rule }
    }

    /// Why it cannot be read.
    pub fn flaw(&self) -> Option<&str> {
        self.rule.as_ref().err().map(String::as_str)
    }

    pub fn is_active(&self, now: Timestamp) -> bool {
        self.rule.as_ref().is_ok_and(|rule| rule.is_active(now))
    }
}

impl std::fmt::Display for Window {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let SyncWindow { kind, schedule, duration, time_zone, description, .. } = &self.spec;
        let [kind, schedule, duration] = [kind, schedule, duration].map(|text| text.as_deref().unwrap_or_default());
        write!(formatter, "the sync window ({kind:.20} \"{schedule:.100}\" for {duration:.20}")?;
        for note in [time_zone, description].into_iter().flatten().filter(|note| !note.is_empty()) {
            write!(formatter, ", {note:.255}")?;
        }
        formatter.write_str(")")
    }
}

/// Both the start and the duration go by the zone's wall clock, so a night from 22:00 for 8h always ends at 06:00.
#[derive(Debug)]
struct Rule {
    denies: bool,
    schedule: Schedule,
    duration: SignedDuration,
    zone: TimeZone,
}

impl Rule {
    fn read(spec: &SyncWindow) -> Result<Self, String> {
        let [kind, schedule, duration, zone] =
            [&spec.kind, &spec.schedule, &spec.duration, &spec.time_zone].map(|it| it.as_deref().unwrap_or("").trim());
        if !matches!(kind, "allow" | "deny") {
            return Err("its `kind` is neither allow nor deny".to_owned());
        }
        let with_zone = schedule.strip_prefix("CRON_").unwrap_or(schedule).strip_prefix("TZ=");
        let (zone, schedule) = with_zone.and_then(|rest| rest.split_once(' ')).unwrap_or((zone, schedule));
        // A bare number may have meant hours.
        let has_unit = duration == "0" || duration.ends_with(char::is_alphabetic);
        let duration =
            parse_duration(duration).filter(|_| has_unit).ok_or("its `duration` is not like 30m or 1h30m")?;
        Ok(Self {
            denies: kind == "deny",
            schedule: Schedule::parse(schedule).map_err(|cause| format!("in its `schedule`, {cause}"))?,
            duration: SignedDuration::try_from(duration).map_or(LONGEST, |duration| duration.min(LONGEST)),
            zone: match zone {
                "" | "Local" => TimeZone::UTC,
                name => TimeZone::get(name).map_err(|_| "its time zone is not a name such as Europe/Berlin")?,
            },
        })
    }

    fn is_active(&self, time: Timestamp) -> bool {
        let wall = self.zone.to_datetime(time);
        self.schedule.last_until(wall).is_some_and(|start| wall.duration_since(start) < self.duration)
    }

    /// The window stays as it is at least until then.
    fn next_change(&self, time: Timestamp) -> Option<Timestamp> {
        let wall = self.zone.to_datetime(time);
        let end = self.schedule.last_until(wall).and_then(|start| start.checked_add(self.duration).ok());
        let change = end.filter(|end| *end > wall).or_else(|| self.schedule.first_after(wall))?;
        let clocks_change = self.zone.following(time).next().map(|transition| transition.timestamp());
        time.checked_add(change.duration_since(wall)).ok().into_iter().chain(clocks_change).min()
    }
}
