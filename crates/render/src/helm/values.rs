//! Values files, inline values and parameters, as files of the layout and flags that name them.

use std::collections::HashSet;
use std::sync::Arc;

use headway_model::application::HelmOptions;
use headway_model::{redact_repo_url, yaml};
use headway_source::Files;

use super::parameters::{self, Assignment, Parameter};
use super::{Postponed, Problem, expand, is_glob};
use crate::fault::Fault;
use crate::job::{Job, Layout, Need};
use crate::paths::{self, Found, join, show};

const MAX_VALUES_FILES: usize = 1000;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Place {
    Url(String),
    /// From the root of the source's own repository, or of the one with this `ref`.
    Path {
        reference: Option<String>,
        path: Vec<u8>,
    },
}

pub(super) struct Values<'a> {
    pub job: &'a Job<'a>,
    pub options: &'a HelmOptions,
    pub layout: &'a mut Layout,
    pub postponed: &'a mut Postponed,
}

impl Values<'_> {
    /// In rising priority. Every path in them is one that we chose, since helm splits some at commas and downloads
    /// others.
    pub fn flags(mut self) -> Result<Vec<String>, Fault> {
        let mut flags = Vec::new();
        for (number, place) in (1..).zip(self.values_files()?) {
            let dest = format!("valueFiles/{number}/{}", place.label());
            self.mount(&dest, &place, "valueFiles")?;
            flags.push(format!("--values={dest}"));
        }
        let inline = match &self.options.values_object {
            Some(object) => yaml::to_string(&object.clone().into()),
            None => self.options.values.clone().unwrap_or_default(),
        };
        if !inline.is_empty() {
            self.layout.write(b"helm.values", inline)?;
            flags.push("--values=helm.values".to_owned());
        }
        flags.extend(self.parameters()?);
        flags.extend(self.file_parameters()?);
        Ok(flags)
    }

    /// A file counts once: where it is named, or else where a pattern first matches it.
    fn values_files(&mut self) -> Result<Vec<Place>, Fault> {
        let written = self.options.value_files.as_deref().unwrap_or_default();
        let places = written.iter().map(|text| self.place(text, "valueFiles")).collect::<Result<Vec<_>, _>>()?;
        let named: HashSet<&Place> = places.iter().collect();
        let mut chosen = Vec::new();
        for place in &places {
            let found = self.find(place)?;
            if found.is_empty() && self.options.ignore_missing_value_files != Some(true) {
                return Err(Problem::NoValuesFile(place.shown()).into());
            } else if found.is_empty() {
                self.layout.absent(format!("valueFiles/absent/{}", place.label()).as_bytes());
            }
            for file in found.into_iter().filter(|file| file == place || !named.contains(file)) {
                if chosen.len() == MAX_VALUES_FILES {
                    return Err(Problem::TooManyValuesFiles(MAX_VALUES_FILES).into());
                } else if !chosen.contains(&file) {
                    chosen.push(file);
                }
            }
        }
        Ok(chosen)
    }

    fn find(&self, place: &Place) -> Result<Vec<Place>, Fault> {
        let Place::Path { reference, path } = place else { return Ok(vec![place.clone()]) };
        let files = self.files(reference.as_deref())?;
        let mut found = Vec::new();
        for candidate in if is_glob(path) { expand(&*files, path)? } else { vec![path.clone()] } {
            match paths::resolve(&*files, &candidate) {
                Ok(Found::Missing) | Err(Fault::Link { cause: paths::DANGLES, .. }) => {}
                Ok(Found::Folder(_)) if is_glob(path) => {}
                Ok(_) => found.push(Place::Path { reference: reference.clone(), path: candidate }),
                Err(fault) => return Err(fault),
            }
        }
        Ok(found)
    }

    fn parameters(&mut self) -> Result<Vec<String>, Fault> {
        let given = self.options.parameters.iter().flatten().map(|parameter| Parameter {
            name: parameter.name.clone().unwrap_or_default(),
            value: self.job.variables.expand(parameter.value.as_deref().unwrap_or_default()),
            force_string: parameter.force_string == Some(true),
        });
        let assignments = parameters::assignments(given.collect());
        let mut count = 0;
        let mut store = |text: String| {
            count += 1;
            let dest = format!("parameters/{count}");
            self.layout.write(dest.as_bytes(), text).map(|()| dest)
        };
        let flag = |assignment| match assignment {
            Assignment::Argument(argument) => Ok(argument),
            Assignment::Text { name, text } => Ok(format!("--set-file={name}={}", store(text)?)),
            Assignment::List { name, items } => {
                let files = items.into_iter().map(&mut store).collect::<Result<Vec<_>, _>>()?;
                Ok(format!("--set-file={name}={{{}}}", files.join(",")))
            }
        };
        assignments.into_iter().map(flag).collect()
    }

    fn file_parameters(&mut self) -> Result<Vec<String>, Fault> {
        let given = self.options.file_parameters.iter().flatten().map(|parameter| {
            (parameter.name.as_deref().unwrap_or_default(), parameter.path.as_deref().unwrap_or_default())
        });
        let mut flags = Vec::new();
        for (number, (name, path)) in (1..).zip(parameters::keep_last(given.collect(), |(name, _)| (*name).to_owned()))
        {
            if !parameters::is_one_key(name) {
                return Err(Problem::FileParameterName(name.to_owned()).into());
            }
            let dest = format!("fileParameters/{number}");
            self.mount(&dest, &self.place(path, "fileParameters")?, "fileParameters")?;
            flags.push(format!("--set-file={name}={dest}"));
        }
        Ok(flags)
    }

    fn place(&self, text: &str, field: &'static str) -> Result<Place, Fault> {
        let (reference, path) = match text.strip_prefix('$').and_then(|rest| rest.split_once('/')) {
            Some((name, path)) if self.is_reference(name)? => (Some(name), format!("/{path}")),
            _ => (None, text.to_owned()),
        };
        let path = self.job.variables.expand(&path);
        if let Some(scheme) = scheme(&path) {
            let is_allowed = self.job.settings.values_file_schemes.iter().any(|it| it.eq_ignore_ascii_case(scheme));
            let refused = || Problem::Scheme { field, scheme: scheme.to_owned() }.into();
            return if is_allowed { Ok(Place::Url(path)) } else { Err(refused()) };
        }
        let from_root = match path.starts_with('/') {
            true => path.trim_start_matches('/').into(),
            false => join(self.job.path, path.as_bytes()),
        };
        let path = paths::clean(from_root).map_err(|_| Problem::Escapes { field, path: show(path.as_bytes()) })?;
        Ok(Place::Path { reference: reference.map(str::to_owned), path })
    }

    /// A mistyped `$values/` is an error. As an unknown variable it would name a file of the source's own repository.
    fn is_reference(&self, name: &str) -> Result<bool, Fault> {
        let is_name = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
        match self.job.reference(name) {
            Ok(_) => Ok(true),
            Err(Fault::NoSuchRef(_)) if name.starts_with("ARGOCD_") || !name.bytes().all(is_name) => Ok(false),
            Err(fault) => Err(fault),
        }
    }

    fn files(&self, reference: Option<&str>) -> Result<Arc<dyn Files>, Fault> {
        reference.map_or_else(|| Ok(self.job.files.clone()), |name| self.job.reference(name))
    }

    fn mount(&mut self, dest: &str, place: &Place, field: &'static str) -> Result<(), Fault> {
        match place {
            Place::Url(url) => match self.postponed.unless_unpinned(self.job.pin(Need::File { url: url.clone() }))? {
                Some(pinned) => self.layout.mount(dest.as_bytes(), &pinned.files, b"content"),
                None => Ok(()),
            },
            Place::Path { reference, path } => {
                let files = self.files(reference.as_deref())?;
                match paths::resolve(&*files, path)? {
                    Found::File(_) => self.layout.mount(dest.as_bytes(), &files, path),
                    _ => Err(Problem::NotAFile { field, path: place.shown() }.into()),
                }
            }
        }
    }
}

impl Place {
    fn shown(&self) -> String {
        match self {
            Self::Url(url) => redact_repo_url(url.split(['?', '#']).next().unwrap_or(url)),
            Self::Path { reference: Some(name), path } => format!("${name}/{}", show(path)),
            Self::Path { reference: None, path } => show(path),
        }
    }

    /// A harmless file name by which the user knows the file in helm's messages.
    fn label(&self) -> String {
        let shown = self.shown();
        let name = shown.rsplit('/').next().unwrap_or_default().trim_start_matches('.');
        let harmless = |next: char| if next.is_ascii_alphanumeric() || ".-".contains(next) { next } else { '_' };
        if name.is_empty() { "values".to_owned() } else { name.chars().map(harmless).take(100).collect() }
    }
}

fn scheme(text: &str) -> Option<&str> {
    let (scheme, _) = text.split_once(':')?;
    let is_scheme = scheme.starts_with(|first: char| first.is_ascii_alphabetic())
        && scheme.chars().all(|next| next.is_ascii_alphanumeric() || "+-.".contains(next));
    is_scheme.then_some(scheme)
}
