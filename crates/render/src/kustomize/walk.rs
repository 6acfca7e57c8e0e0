//! Walks the kustomizations of a build, checks every path in them, and lays out what they name.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use headway_model::yaml;
use serde_json::Value;

use super::Problem;
use super::address::{GitAddress, Remote, is_http};
use super::fields::{self, IN_KUSTOMIZATION, REWRITING, Role};
use super::options::BuildOptions;
use super::place::Place;
use crate::fault::Fault;
use crate::helm::{Postponed, embed_schemas};
use crate::job::{Job, Layout, Scope};
use crate::paths::{Found, join};

const NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
const MAX_DEPTH: usize = 50;
const MAX_KUSTOMIZATIONS: usize = 2000;
const MAX_PATHS: usize = 100_000;

pub(super) struct Kustomization {
    /// A real path, since kustomize resolves links before it applies `..`.
    pub folder: Place,
    file: Place,
    committed: Value,
    pub content: Value,
}

/// Where a path was written, and so what it means.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    /// For messages.
    pub file: &'a str,
    /// What paths are relative to.
    pub folder: &'a Place,
    /// Set where the resources are the configs of plugins, which run in this other folder.
    pub configures: Option<&'a Place>,
    /// A field with which a kustomization on the way changes those configs, and its file.
    pub rewritten_by: Option<(&'a str, &'static str)>,
}

pub(super) struct Walk<'a> {
    pub job: &'a Job<'a>,
    pub options: &'a BuildOptions,
    pub layout: Layout,
    /// Files that differ from the committed ones. They go in last, so that no mount of a folder undoes them.
    pub rewritten: BTreeMap<Vec<u8>, String>,
    pub postponed: Postponed,
    pub clones: HashMap<GitAddress, Place>,
    /// Where each chart is laid out.
    pub charts: BTreeSet<Vec<u8>>,
    open: Vec<Vec<u8>>,
    walked: HashSet<(Vec<u8>, Option<Vec<u8>>, bool)>,
    paths: usize,
}

impl Kustomization {
    pub fn open(folder: &Place) -> Result<Self, Fault> {
        let folder = folder.locate()?.1;
        let mut found = Vec::new();
        for file in NAMES.map(|name| folder.at(join(&folder.path, name.as_bytes()))) {
            found.extend(file.read()?.map(|bytes| (file, bytes)));
        }
        let (file, bytes) = found.pop().ok_or_else(|| Problem::NoKustomization(folder.show()))?;
        if !found.is_empty() {
            return Err(Problem::SeveralKustomizations(folder.show()).into());
        }
        let content = yaml::decode(&bytes).and_then(|text| yaml::from_str::<serde_json::Map<_, _>>(&text));
        let content = Value::Object(content.map_err(|error| Problem::Unreadable { file: file.show(), error })?);
        Ok(Self { folder, file, committed: content.clone(), content })
    }
}

impl<'a> Walk<'a> {
    pub fn new(job: &'a Job<'a>, options: &'a BuildOptions) -> Self {
        Self {
            job,
            options,
            layout: Layout::default(),
            rewritten: BTreeMap::new(),
            postponed: Postponed::default(),
            clones: HashMap::new(),
            charts: BTreeSet::new(),
            open: Vec::new(),
            walked: HashSet::new(),
            paths: 0,
        }
    }

    pub fn finish(mut self) -> Result<Layout, Fault> {
        for chart in &self.charts {
            embed_schemas(self.job, &mut self.layout, &mut self.postponed, chart)?;
        }
        self.postponed.finish()?;
        for (dest, text) in self.rewritten {
            self.layout.write(&dest, text)?;
        }
        Ok(self.layout)
    }

    pub fn add_repository(&mut self, root: &Place) -> Result<(), Fault> {
        self.layout.show_as(&root.dest(), &root.repository.name);
        if self.job.scope == Scope::WholeTree { root.mount(&mut self.layout) } else { Ok(()) }
    }

    /// `parent` is where it was named.
    pub fn kustomization(&mut self, kustomization: Kustomization, parent: Option<Site<'_>>) -> Result<(), Fault> {
        let Kustomization { folder, file, committed, mut content } = kustomization;
        let name = file.show();
        let configures = parent.and_then(|parent| parent.configures);
        // Labels reach other places than the usual ones only through `fields`.
        let rewrites = |field: &str, item: &Value| field != "labels" || item.get("fields").is_some();
        let rewriting =
            REWRITING.iter().find(|field| fields::list(&content, field).iter().any(|item| rewrites(field, item)));
        let rewritten_by = rewriting.map(|field| (name.as_str(), *field)).or(parent.and_then(|it| it.rewritten_by));
        let site = Site { file: &name, folder: &folder, configures, rewritten_by: configures.and(rewritten_by) };
        // Otherwise kustomize itself keeps a plugin within its folder.
        if let Some((file, field)) = site.rewritten_by.filter(|_| self.options.is_unrestricted) {
            return Err(Problem::ComputedConfigs { file: file.to_owned(), field }.into());
        }
        file.mount(&mut self.layout)?;
        self.open.push(folder.dest());
        self.charts_of_kustomization(&mut content, site)?;
        self.follow_fields(&mut content, IN_KUSTOMIZATION, site)?;
        self.open.pop();
        if content != committed {
            self.rewritten.insert(file.dest(), yaml::to_string(&content));
        }
        Ok(())
    }

    /// Returns each text that it replaced, with what replaced it.
    pub fn follow_fields(
        &mut self,
        content: &mut Value,
        routes: &[(&str, Role)],
        site: Site<'_>,
    ) -> Result<Vec<(String, String)>, Fault> {
        let mut replaced = Vec::new();
        for &(route, role) in routes {
            for text in fields::strings_at(content, route) {
                self.paths += 1;
                if self.paths > MAX_PATHS {
                    return Err(too_many(site, MAX_PATHS, "paths"));
                }
                let followed = self.follow(text, role, site);
                if let Some(new) = self.postponed.unless_unpinned(followed)?.flatten() {
                    replaced.push((std::mem::replace(text, new.clone()), new));
                }
            }
        }
        Ok(replaced)
    }

    /// Returns what has to stand in the place of `text`, if anything.
    fn follow(&mut self, text: &str, role: Role, site: Site<'_>) -> Result<Option<String>, Fault> {
        match role {
            Role::Plugin | Role::FileOrInline if is_inline(text) => {
                // Kustomize takes what it cannot parse for a path. No file's name ends in a line break.
                if !text.ends_with('\n') && text.contains("/../") {
                    site.folder.enter(text, site.file).map_err(|_| escapes_inline(site))?;
                }
                if role == Role::Plugin { self.configs(text, site.folder, site.file, None) } else { Ok(None) }
            }
            Role::Resource => self.resource(text, site),
            Role::Plugin => self.resource(text, Site { configures: Some(site.folder), rewritten_by: None, ..site }),
            Role::Component => match GitAddress::parse(text) {
                Some(address) => self.remote_base(address, site).map(Some),
                None => self.local(text, site),
            },
            Role::ValuesFile if text.contains(',') || site.folder.path.contains(&b',') => {
                let (file, value) = (site.file.to_owned(), text.to_owned());
                Err(Problem::MisreadByHelm { file, what: "a comma in the path of", value }.into())
            }
            Role::File | Role::FileOrInline | Role::ValuesFile => self.file(text, site),
            Role::KeyedFile => {
                let (key, path) = text.split_once('=').unwrap_or((text.rsplit('/').next().unwrap_or(text), text));
                Ok(self.file(path, site)?.map(|path| format!("{key}={path}")))
            }
        }
    }

    fn resource(&mut self, text: &str, site: Site<'_>) -> Result<Option<String>, Fault> {
        // A file of that name comes first, even if it reads as `user@host:path`.
        let is_file =
            || site.folder.enter(text, site.file).is_ok_and(|it| matches!(it.locate(), Ok((Found::File(_), _))));
        match Remote::parse(text) {
            Some(remote) if is_http(text) || !is_file() => self.remote_resource(text, remote, site).map(Some),
            _ => self.local(text, site),
        }
    }

    fn local(&mut self, path: &str, site: Site<'_>) -> Result<Option<String>, Fault> {
        let place = site.folder.enter(path, site.file)?;
        match place.locate()? {
            (Found::Folder(_), real) => {
                self.base(&real, site)?;
                // The layout has no links.
                return Ok((real.path != place.path).then(|| site.folder.way_to(&real)));
            }
            (Found::File(_), _) => {
                place.mount(&mut self.layout)?;
                self.resource_file(&place, place.dest(), site)?;
            }
            (Found::Missing, _) => self.layout.absent(&place.dest()),
        }
        Ok(None)
    }

    pub fn base(&mut self, folder: &Place, site: Site<'_>) -> Result<(), Fault> {
        if self.open.contains(&folder.dest()) {
            return Err(Problem::Cycle(folder.show()).into());
        } else if !self.walked.insert((folder.dest(), site.configures.map(Place::dest), site.rewritten_by.is_some())) {
            return Ok(());
        } else if self.open.len() >= MAX_DEPTH {
            return Err(too_many(site, MAX_DEPTH, "levels of kustomizations"));
        } else if self.walked.len() > MAX_KUSTOMIZATIONS {
            return Err(too_many(site, MAX_KUSTOMIZATIONS, "kustomizations"));
        }
        self.kustomization(Kustomization::open(folder)?, Some(site))
    }

    /// What is missing is left for kustomize to report: it may also be a part of a chart that it has yet to see.
    fn file(&mut self, path: &str, site: Site<'_>) -> Result<Option<String>, Fault> {
        if is_http(path) {
            return self.remote_file(path, site).map(Some);
        }
        let place = site.folder.enter(path, site.file)?;
        match place.locate()?.0 {
            Found::File(_) => place.mount(&mut self.layout)?,
            Found::Folder(_) => self.layout.folder(&place.dest())?,
            Found::Missing => self.layout.absent(&place.dest()),
        }
        Ok(None)
    }
}

/// A path reads as one string, and a manifest as a mapping.
fn is_inline(text: &str) -> bool {
    text.trim().contains('\n')
        || yaml::documents(text).next().is_none_or(|first| first.is_ok_and(|first| first.value.is_object()))
}

/// It does not quote the text, which may be a Secret.
fn escapes_inline(site: Site<'_>) -> Problem {
    Problem::Escapes { file: site.file.to_owned(), path: "../ in an inline manifest".to_owned() }
}

fn too_many(site: Site<'_>, limit: usize, what: &'static str) -> Fault {
    Problem::TooMany { file: site.file.to_owned(), limit, what }.into()
}
