//! What a source offers to be set: its tool, a chart's values and a kustomization's images. The caller bounds the wait.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use headway_model::application::{Source, SourceType};
use headway_model::desired::{Desired, RenderFailure, Rendered};
use headway_model::settings::RenderSettings;
use headway_model::yaml;
use headway_source::{EntryKind, Files, Tree};
use serde_json::Value;
use tokio::sync::Notify;

use crate::describe::{lasting, passing};
use crate::fault::Fault;
use crate::job::Variables;
use crate::paths::{self, Found, join, show};
use crate::{Recorded, Renderer, Request, Surroundings, helm, recipe};

const MAX_FILE_BYTES: u64 = 4 << 20;
/// For the names and values of all parameters. A name repeats those of all its parents.
const MAX_PARAMETER_BYTES: usize = 16 << 20;
const MAX_VALUES_FILES: usize = 100;
/// A small repository can name one tree any number of times.
const MAX_ENTRIES: usize = 100_000;

pub struct Details {
    pub tool: SourceType,
    pub chart: Option<ChartValues>,
    /// Only where it took a render to tell: for a kustomization, and where a plugin might discover the folder.
    pub rendered: Option<Arc<Rendered>>,
}

#[derive(Default)]
pub struct ChartValues {
    /// The files in the chart that look like values files.
    pub files: Vec<String>,
    /// The text of `values.yaml`.
    pub defaults: String,
    /// Each value of that file and of the source's `valueFiles`, by the name that `--set` takes.
    pub parameters: BTreeMap<String, String>,
}

/// A repository's files, and a path among them.
type Place<'a> = (&'a dyn Files, Vec<u8>);

/// A source at one revision.
struct Opened {
    request: Request,
    source: Source,
    revision: String,
    files: Arc<dyn Files>,
    /// By `ref`.
    lent: HashMap<String, Arc<dyn Files>>,
}

impl Renderer {
    /// Of the request's first source. The others only lend their files. The project must permit them all.
    pub async fn details(&self, request: Request, surroundings: Surroundings) -> Result<Details, RenderFailure> {
        let source = request.sources.first().cloned().unwrap_or_default();
        let files_of = async |source: &Source| {
            let access = surroundings.repositories.access(source.repo_url.trim(), &request.project);
            self.files(source, source.target_revision().trim(), &access).await
        };
        let path = recipe::folders(std::slice::from_ref(&source)).map_err(lasting)?.pop().flatten().unwrap_or_default();
        let ((revision, files), mut lent) = (files_of(&source).await?, HashMap::new());
        let lenders: Vec<_> = request.sources.iter().filter_map(|it| Some((recipe::lent_as(it)?, it))).collect();
        for (name, lender) in lenders {
            lent.insert(name.to_owned(), files_of(lender).await?.1);
        }
        let alone = Request { sources: vec![source.clone()], ..request.clone() };
        let opened = Opened { request: alone.clone(), source, revision, files, lent };
        let settings = surroundings.settings.clone();
        let read = self.0.renders.run(move || opened.read(&path, &settings.rendering)).await.map_err(passing)?;
        let (mut details, is_chosen) =
            read.map_err(|fault| RenderFailure { message: fault.to_string(), transient: fault.is_transient() })?;
        if details.tool == SourceType::Kustomize {
            details.rendered = Some(self.render_once(alone, surroundings).await?);
        } else if !is_chosen && !self.plugin_names().is_empty() {
            // A chart that needs values yet is still described.
            details.rendered = self.render_once(alone, surroundings).await.ok();
        }
        if details.rendered.iter().any(|rendered| rendered.source_types.contains(&SourceType::Plugin)) {
            (details.tool, details.chart) = (SourceType::Plugin, None);
        }
        Ok(details)
    }

    async fn render_once(&self, request: Request, surroundings: Surroundings) -> Result<Arc<Rendered>, RenderFailure> {
        let changed = Arc::new(Notify::new());
        let feed = self.follow(request, surroundings, Recorded::default(), changed.clone());
        loop {
            match feed.current() {
                Desired { outcome: Some(outcome), settled: true, .. } => return outcome,
                _ => changed.notified().await,
            }
        }
    }
}

impl Opened {
    /// Also tells whether the source chooses its tool. Blocks.
    fn read(mut self, path: &[u8], settings: &RenderSettings) -> Result<(Details, bool), Fault> {
        let folder = match paths::resolve(&*self.files, path)? {
            Found::Folder(folder) => folder,
            Found::File(_) => return Err(Fault::PathIsAFile(show(path))),
            Found::Missing => return Err(Fault::PathMissing(show(path))),
        };
        self.source = recipe::apply_overrides(&self.source, &self.request.instance, &*self.files, path, &folder)?;
        let chosen = recipe::chosen_tool(&self.source, settings)?;
        let tool = chosen.clone().unwrap_or_else(|| recipe::detected_tool(&folder, settings));
        let chart = (tool == SourceType::Helm).then(|| self.chart(path, folder)).transpose()?;
        Ok((Details { tool, chart, rendered: None }, chosen.is_some()))
    }

    fn chart(&self, path: &[u8], folder: Arc<Tree>) -> Result<ChartValues, Fault> {
        let defaults = text_of(&*self.files, &join(path, b"values.yaml"))?;
        let mut parameters = Parameters { all: BTreeMap::new(), room: MAX_PARAMETER_BYTES };
        parameters.add("values.yaml", &defaults)?;
        for (files, file) in self.chosen_files(path)? {
            parameters.add(&show(&file), &text_of(files, &file)?)?;
        }
        Ok(ChartValues { files: values_files(&*self.files, folder)?, defaults, parameters: parameters.all })
    }

    /// Those that are in a repository. A URL names no file there, so it counts as missing.
    fn chosen_files(&self, folder: &[u8]) -> Result<Vec<Place<'_>>, Fault> {
        let (variables, mut chosen) = (Variables::new(&self.request, &self.source, &self.revision), Vec::new());
        for written in self.source.helm.iter().flat_map(|helm| &helm.value_files).flatten() {
            let reference = written.strip_prefix('$').and_then(|rest| rest.split_once('/'));
            let (files, path) = match reference.and_then(|(name, path)| Some((self.lent.get(name)?, path))) {
                Some((files, path)) => (&**files, format!("/{}", variables.expand(path))),
                None => (&*self.files, variables.expand(written)),
            };
            let path = paths::clean(match path.starts_with('/') {
                true => path.trim_start_matches('/').into(),
                false => join(folder, path.as_bytes()),
            })?;
            let matches = if helm::is_glob(&path) { helm::expand(files, &path)? } else { vec![path] };
            chosen.extend(matches.into_iter().map(|path| (files, path)));
            if chosen.len() > MAX_VALUES_FILES {
                return Err(Fault::Tool(format!("more than {MAX_VALUES_FILES} values files are too many to list")));
            }
        }
        Ok(chosen)
    }
}

/// Empty where there is no such file.
fn text_of(files: &dyn Files, path: &[u8]) -> Result<String, Fault> {
    let Found::File(id) = paths::resolve(files, path)? else { return Ok(String::new()) };
    Ok(String::from_utf8_lossy(&files.read(id, MAX_FILE_BYTES)?).into_owned())
}

fn values_files(files: &dyn Files, chart: Arc<Tree>) -> Result<Vec<String>, Fault> {
    let (mut found, mut unread, mut count) = (Vec::new(), vec![(Vec::new(), chart)], 0);
    while let Some((folder, tree)) = unread.pop() {
        for entry in tree.entries().iter().filter(|entry| !entry.id.is_submodule()) {
            let (name, path) = (String::from_utf8_lossy(&entry.name), join(&folder, &entry.name));
            count += 1;
            if count > MAX_ENTRIES || path.len() > paths::MAX_PATH_BYTES {
                return Err(Fault::Tool("the chart has too many files to list, or too deep ones".to_owned()));
            } else if entry.kind == EntryKind::Folder {
                unread.push((path, files.tree(entry.id)?));
            } else if name.contains("values") && [".yaml", ".yml"].iter().any(|it| name.to_lowercase().ends_with(it)) {
                found.push(String::from_utf8_lossy(&path).into_owned());
            }
        }
    }
    found.sort();
    Ok(found)
}

struct Parameters {
    all: BTreeMap<String, String>,
    room: usize,
}

impl Parameters {
    /// A later file has the last word.
    fn add(&mut self, file: &str, text: &str) -> Result<(), Fault> {
        let fault = |cause: &dyn std::fmt::Display| Fault::Tool(format!("cannot list the values of {file}: {cause}"));
        let Some(document) = yaml::documents(text).next().transpose().map_err(|error| fault(&error))? else {
            return Ok(());
        };
        let Value::Object(fields) = document.value else { return Ok(()) };
        let mut unread: Vec<(String, Value)> = fields.into_iter().collect();
        while let Some((name, value)) = unread.pop() {
            let children = value.as_object().map(|it| it.len()).or(value.as_array().map(Vec::len)).unwrap_or(1);
            let size = name.len().saturating_mul(children).saturating_add(value.as_str().map_or(0, str::len));
            self.room = self.room.checked_sub(size).ok_or_else(|| fault(&"there are too many"))?;
            match value {
                Value::Object(fields) => {
                    unread.extend(fields.into_iter().map(|(key, it)| (format!("{name}.{key}"), it)))
                }
                Value::Array(items) => unread.extend((0..).zip(items).map(|(at, it)| (format!("{name}[{at}]"), it))),
                Value::String(text) => _ = self.all.insert(name, text),
                // As Go prints it.
                Value::Null => _ = self.all.insert(name, "<nil>".to_owned()),
                scalar => _ = self.all.insert(name, scalar.to_string()),
            }
        }
        Ok(())
    }
}
