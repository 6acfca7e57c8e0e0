//! Lays a chart out as `helm dependency build` would leave it, from pins instead of the network.

use std::collections::HashSet;

use headway_model::redact_repo_url;
use headway_model::semver::{Constraint, Version};

use super::chart::{Chart, Vendored};
use super::metadata::Dependency;
use super::problem::Flaw;
use super::{Postponed, Problem};
use crate::fault::Fault;
use crate::job::{Job, Layout, Need};
use crate::paths::{self, join, show};

/// A few charts that include each other many times over can stand for millions.
const MAX_LOCAL_CHARTS: usize = 200;

pub(super) struct Assembly<'a> {
    job: &'a Job<'a>,
    layout: &'a mut Layout,
    postponed: &'a mut Postponed,
    /// The real paths of the charts that are being laid out, outermost first.
    open: Vec<Vec<u8>>,
    local_charts: usize,
}

impl<'a> Assembly<'a> {
    pub fn new(job: &'a Job<'a>, layout: &'a mut Layout, postponed: &'a mut Postponed) -> Self {
        Self { job, layout, postponed, open: Vec::new(), local_charts: 0 }
    }

    pub fn lay_out(&mut self, chart: &Chart, dest: &[u8]) -> Result<(), Fault> {
        let is_outermost = self.open.is_empty();
        if is_outermost && chart.metadata.dependencies().is_empty() {
            return self.layout.mount(dest, &chart.files, &chart.path);
        }
        let mut contents = chart.contents()?;
        let vendored = chart.vendored(&contents)?;
        let is_vendored = |wanted: &Dependency| vendored.iter().any(|it| it.metadata.name == wanted.name);
        let mut wanted = Vec::new();
        // As in Argo CD, neither versions nor the lock file are looked at until a name is missing.
        if !chart.metadata.dependencies().iter().all(is_vendored) {
            wanted = self.wanted(chart, &contents)?;
            let is_needed =
                |it: &Vendored| wanted.iter().any(|one| one.repository.is_empty() && one.name == it.metadata.name);
            let is_outdated =
                |path: &[u8]| vendored.iter().any(|it| it.is_archive && it.path == path && !is_needed(it));
            // Helm would apply the outermost rules to the unpacked dependencies too, which it never does to archives.
            contents.retain(|path| !(is_outdated(path) || is_outermost && path == b".helmignore"));
        }
        for file in &contents {
            self.layout.mount(&join(dest, file), &chart.files, &join(&chart.path, file))?;
        }
        self.open.push(paths::locate(&*chart.files, &chart.path)?.1);
        let mut added = HashSet::new();
        for (number, dependency) in (1..).zip(&wanted) {
            let dest = join(dest, format!("charts/dependency-{number}").as_bytes());
            let result = self.add(chart, dependency, &vendored, &dest, &mut added);
            self.postponed.unless_unpinned(result)?;
        }
        self.open.pop();
        Ok(())
    }

    /// The dependencies with URLs for their repositories, at the lock file's versions if there is one.
    fn wanted(&self, chart: &Chart, contents: &[Vec<u8>]) -> Result<Vec<Dependency>, Fault> {
        let lock = chart.lock(contents)?;
        let locked = lock.as_ref().map(|(_, lock)| lock.dependencies()).unwrap_or_default();
        let mut wanted = chart.metadata.dependencies().to_vec();
        for (index, dependency) in wanted.iter_mut().enumerate() {
            let repository = &dependency.repository;
            let Some(name) = repository.strip_prefix('@').or_else(|| repository.strip_prefix("alias:")) else {
                continue;
            };
            let unknown = || flawed(chart, dependency, Flaw::UnknownRepository(name.to_owned()));
            let url = self.job.repository_named(name).ok_or_else(unknown)?;
            let url = if url.contains("://") { url } else { format!("oci://{url}") };
            // The lock's digest covers the URL as its author spelled it.
            let spelled = locked.get(index).map(|it| &it.repository);
            let spelled = spelled.filter(|it| it.trim_end_matches('/') == url.trim_end_matches('/'));
            dependency.repository = spelled.cloned().unwrap_or(url);
        }
        match &lock {
            Some((file, lock)) if !chart.metadata.is_locked_by(lock, &wanted) => {
                Err(Problem::StaleLock(file.clone()).into())
            }
            Some(_) => Ok(locked.to_vec()),
            None => Ok(wanted),
        }
    }

    /// `added` has the name and version of each chart so far: aliases of one chart share one copy.
    fn add(
        &mut self,
        chart: &Chart,
        dependency: &Dependency,
        vendored: &[Vendored],
        dest: &[u8],
        added: &mut HashSet<(String, String)>,
    ) -> Result<(), Fault> {
        let Dependency { name, version, repository, .. } = dependency;
        let fail = |flaw| flawed(chart, dependency, flaw);
        let range = Constraint::parse(if version.is_empty() { "*" } else { version });
        let range = range.ok_or_else(|| fail(Flaw::InvalidVersion(version.clone())))?;
        let fits = |found: &str| version.is_empty() || Version::parse(found).is_some_and(|found| range.matches(&found));
        let wrong = |found: &str| fail(Flaw::WrongVersion { wanted: version.clone(), found: found.to_owned() });
        let mut is_new = |version: &str| added.insert((name.clone(), version.to_owned()));
        let mut copies =
            vendored.iter().filter(|it| it.metadata.name == *name && (repository.is_empty() || !it.is_archive));
        if copies.clone().any(|it| fits(&it.metadata.version)) {
            Ok(())
        } else if repository.is_empty() {
            Err(copies.next().map_or_else(|| fail(Flaw::Nowhere), |it| wrong(&it.metadata.version)))
        } else if let Some(path) = repository.strip_prefix("file://") {
            let local = self.open_local(chart, path, fail)?;
            match &local.metadata.version {
                found if !fits(found) => Err(wrong(found)),
                found if is_new(found) => self.lay_out(&local, dest),
                _ => Ok(()),
            }
        } else if ["https://", "http://", "oci://"].iter().any(|scheme| repository.starts_with(scheme)) {
            let pinned = self.job.pin(chart_need(repository, name, version))?;
            if is_new(&pinned.revision) { self.layout.mount(dest, &pinned.files, b"") } else { Ok(()) }
        } else {
            Err(fail(Flaw::UnsupportedRepository(redact_repo_url(repository))))
        }
    }

    fn open_local(&mut self, parent: &Chart, path: &str, fail: impl Fn(Flaw) -> Fault) -> Result<Chart, Fault> {
        let within = paths::clean(join(&parent.path, path.as_bytes())).ok().filter(|_| !path.starts_with('/'));
        let within = within.ok_or_else(|| fail(Flaw::Escapes(show(path.as_bytes()))))?;
        self.local_charts += 1;
        if self.open.contains(&paths::locate(&*parent.files, &within)?.1) {
            Err(fail(Flaw::Cycle))
        } else if self.local_charts > MAX_LOCAL_CHARTS {
            Err(fail(Flaw::TooMany(MAX_LOCAL_CHARTS)))
        } else {
            Chart::open(&parent.files, &within)
        }
    }
}

fn flawed(chart: &Chart, dependency: &Dependency, flaw: Flaw) -> Fault {
    Problem::Dependency { chart: chart.metadata.name.clone(), name: dependency.name.clone(), flaw }.into()
}

/// To helm, no version means the latest.
pub(crate) fn chart_need(repository: &str, name: &str, version: &str) -> Need {
    let version = if version.is_empty() { "*" } else { version };
    Need::Chart { repository: repository.to_owned(), name: name.to_owned(), version: version.to_owned() }
}
