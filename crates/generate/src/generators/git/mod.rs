//! The Git generator: the folders of a commit, or the content of its files.

mod pattern;
mod search;

use headway_gotemplate::normalize;
use headway_model::application_set::{GitGenerator, PathPattern};
use headway_model::{redact_repo_url, yaml};
use headway_source::SnapshotError;
use serde_json::{Map, Value, json};

use self::pattern::{FilePattern, FolderPattern};
use self::search::{Fault, Search};
use super::{Outcome, Setback, Walk, failed};
use crate::inputs::{GitRef, Pinned};
use crate::parameters::{Parameters, flatten, objects};
use crate::settings;

impl Walk<'_> {
    pub(super) fn git(&mut self, field: &str, git: &GitGenerator) -> Outcome {
        let (folders, files) =
            (git.directories.as_deref().unwrap_or_default(), git.files.as_deref().unwrap_or_default());
        match (folders, files) {
            ([], []) => Err(failed(field, "it has neither `directories` nor `files`; add one of them")),
            ([], _) => self.git_files(field, git, files),
            (_, []) => self.git_folders(field, git, folders),
            _ => {
                self.warnings
                    .insert(format!("{field}.files: it has no effect beside `directories`; use two generators"));
                self.git_folders(field, git, folders)
            }
        }
    }

    fn git_folders(&mut self, field: &str, git: &GitGenerator, patterns: &[PathPattern]) -> Outcome {
        for (index, PathPattern { path, .. }) in patterns.iter().enumerate() {
            if path.split('/').any(|name| matches!(name, "" | "." | "..")) {
                self.warnings.insert(format!(
                    "{field}.directories[{index}].path: {path:?} matches nothing; write it with no `./` and no `/` at either end"
                ));
            }
        }
        let (wanted, unwanted) = compile(&format!("{field}.directories"), patterns, FolderPattern::new)?;
        let pinned = self.pin(field, git)?;
        let found = Search::new(&*pinned.files)
            .folders(&wanted, settings::includes_hidden_directories(&self.given.settings.parameters));
        let found = found.map_err(|fault| self.unreadable(field, git, &pinned, fault))?;

        let mut all = Vec::new();
        for path in found.iter().filter(|path| !unwanted.iter().any(|pattern| pattern.matches(path))) {
            let mut parameters = Parameters::new(format!("the folder {path}"), Map::new());
            add_path(&mut parameters, git, path, None, self.templater.is_go());
            self.emit(field, &mut all, parameters, &git.values)?;
        }
        Ok(all)
    }

    fn git_files(&mut self, field: &str, git: &GitGenerator, patterns: &[PathPattern]) -> Outcome {
        let is_strict = settings::has_strict_globbing(&self.given.settings.parameters);
        let (wanted, unwanted) = compile(&format!("{field}.files"), patterns, |it| FilePattern::new(it, is_strict))?;
        let pinned = self.pin(field, git)?;
        let mut search = Search::new(&*pinned.files);
        let found = search.files(&wanted).map_err(|fault| self.unreadable(field, git, &pinned, fault))?;

        let mut all = Vec::new();
        for path in found.iter().filter(|path| !unwanted.iter().any(|pattern| pattern.matches(path))) {
            let read = search.read(path).and_then(|bytes| parse(path, &bytes));
            let contents = read.map_err(|fault| self.unreadable(field, git, &pinned, fault))?;
            let (folder, name) = path.rsplit_once('/').unwrap_or((".", path));
            let is_list = contents.len() > 1;
            for (number, mut content) in (1..).zip(contents) {
                if !self.templater.is_go() {
                    content = flatten(&content).into_iter().map(|(key, text)| (key, text.into())).collect();
                }
                let origin = if is_list { format!("item {number} of {path}") } else { format!("the file {path}") };
                let mut parameters = Parameters::new(origin, content);
                add_path(&mut parameters, git, folder, Some(name), self.templater.is_go());
                self.emit(field, &mut all, parameters, &git.values)?;
            }
        }
        Ok(all)
    }

    fn pin(&mut self, field: &str, git: &GitGenerator) -> Outcome<Pinned> {
        self.check_room_for_input(field)?;
        let wanted = GitRef { url: git.repo_url.trim().to_owned(), revision: git.revision.trim().to_owned() };
        let pin = self.given.inputs.pins.get(&wanted).cloned();
        self.asked.refs.insert(wanted);
        pin.ok_or(Setback::Pending)?.map_err(|cause| failed(field, cause))
    }

    fn unreadable(&mut self, field: &str, git: &GitGenerator, pinned: &Pinned, fault: Fault) -> Setback {
        self.is_transient |= matches!(&fault, Fault::Snapshot(error) if error.is_transient());
        let url = redact_repo_url(&git.repo_url);
        match (fault, &pinned.commit) {
            (Fault::Snapshot(SnapshotError::Fetching(_)), _) => Setback::Pending,
            (fault, Some(commit)) => failed(field, format!("cannot read {url} at commit {commit:.7}: {fault}")),
            (fault, None) => failed(field, format!("cannot read the working tree of {url}: {fault}")),
        }
    }
}

/// Those that include, and those that exclude.
fn compile<P>(
    field: &str,
    patterns: &[PathPattern],
    compile: impl Fn(&str) -> Result<P, String>,
) -> Outcome<(Vec<P>, Vec<P>)> {
    let (mut wanted, mut unwanted) = (Vec::new(), Vec::new());
    for (index, pattern) in patterns.iter().enumerate() {
        let invalid = |cause| failed(&format!("{field}[{index}].path"), format!("{:?} {cause}", pattern.path));
        let list = if pattern.exclude == Some(true) { &mut unwanted } else { &mut wanted };
        list.push(compile(&pattern.path).map_err(invalid)?);
    }
    Ok((wanted, unwanted))
}

/// A file holds one object or a list of them. An empty file stands for an object with nothing in it.
fn parse(path: &str, bytes: &[u8]) -> Result<Vec<Map<String, Value>>, Fault> {
    let contents = match yaml::decode(bytes).and_then(|text| yaml::from_str(&text)) {
        Ok(Value::Array(items)) => objects(items),
        Ok(Value::Object(object)) => Ok(vec![object]),
        Ok(Value::Null) => Ok(vec![Map::new()]),
        Ok(_) => Err("it holds neither an object nor a list of objects; correct it, or exclude it".to_owned()),
        Err(error) => Err(error.to_string()),
    };
    contents.map_err(|cause| Fault::File { path: path.to_owned(), cause })
}

fn add_path(parameters: &mut Parameters, git: &GitGenerator, folder: &str, file: Option<&str>, go_template: bool) {
    let names = [("basename", folder.rsplit('/').next()), ("filename", file)];
    let names = names.into_iter().filter_map(|(key, name)| Some((key, name?)));
    let names =
        names.flat_map(|(key, it)| [(key.to_owned(), it.to_owned()), (format!("{key}Normalized"), normalize(it))]);
    let prefix = git.path_param_prefix.as_deref().filter(|prefix| !prefix.is_empty());
    if go_template {
        let mut path: Map<_, _> = names.map(|(key, name)| (key, name.into())).collect();
        path.extend([("path".to_owned(), folder.into()), ("segments".to_owned(), folder.split('/').collect())]);
        match prefix {
            Some(prefix) => parameters.set(prefix, json!({"path": path})),
            None => parameters.set("path", path),
        }
    } else {
        let path = prefix.map_or("path".to_owned(), |prefix| format!("{prefix}.path"));
        names.for_each(|(key, name)| parameters.set(format!("{path}.{key}"), name));
        folder.split('/').enumerate().for_each(|(index, name)| parameters.set(format!("{path}[{index}]"), name));
        parameters.set(path, folder);
    }
}
