//! Where each import leads.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use headway_model::Digester;
use headway_script::jsonnet::{self, Import};
use headway_source::{Files, ObjectId, SnapshotError};
use quick_cache::Weighter;
use quick_cache::sync::Cache;

use crate::fault::Fault;
use crate::paths::{self, Found, show};

pub(super) const MAX_FILE_BYTES: u64 = 32 << 20;
const MAX_IMPORTS: usize = 50_000;
const CACHE_BYTES: u64 = 16 << 20;

/// The imports of the files seen lately, so that a commit reads only those that it changed.
pub(super) struct Scans(Cache<ObjectId, Arc<[Import]>, BySize>);

impl Scans {
    pub fn new() -> Self {
        Self(Cache::with_weighter(4096, CACHE_BYTES, BySize))
    }

    fn of(&self, files: &dyn Files, id: ObjectId) -> Result<Arc<[Import]>, SnapshotError> {
        self.0.get_or_insert_with(&id, || match files.read(id, MAX_FILE_BYTES) {
            Ok(source) => Ok(jsonnet::imports(&source).into()),
            // It cannot be evaluated either.
            Err(SnapshotError::TooLarge { .. }) => Ok(Arc::default()),
            Err(error) => Err(error),
        })
    }
}

/// A file's path and id. Jsonnet is lazy, so having none is an error only if the import is evaluated.
type Target = Result<(String, ObjectId), String>;

/// By the importing file, which is None for code in a variable, and the path as written.
pub(super) struct Table(BTreeMap<(Option<String>, String), Target>);

impl Table {
    pub fn resolve<'a>(
        files: &dyn Files,
        scans: &Scans,
        search_path: &[String],
        programs: Vec<(String, ObjectId)>,
        code: impl Iterator<Item = &'a str>,
    ) -> Result<Self, Fault> {
        let mut ahead: Vec<_> = code.map(|code| (None, Arc::from(jsonnet::imports(code.as_bytes())))).collect();
        let mut seen: HashSet<_> = programs.iter().map(|(path, _)| path.clone()).collect();
        for (path, id) in programs {
            ahead.push((Some(path), scans.of(files, id)?));
        }
        let mut table = BTreeMap::new();
        while let Some((importer, imports)) = ahead.pop() {
            let beside = importer.as_deref().map(|file| file.rsplit_once('/').map_or(".", |(folder, _)| folder));
            let folders: Vec<_> = beside.into_iter().chain(search_path.iter().map(String::as_str)).collect();
            for import in imports.iter() {
                let target = find(files, &folders, &import.path)?;
                if let Ok((path, id)) = &target
                    && import.is_code
                    && seen.insert(path.clone())
                {
                    ahead.push((Some(path.clone()), scans.of(files, *id)?));
                }
                table.insert((importer.clone(), import.path.clone()), target);
                if table.len() > MAX_IMPORTS {
                    return Err(Fault::TooManyInputs { limit: MAX_IMPORTS, what: "Jsonnet imports" });
                }
            }
        }
        Ok(Self(table))
    }

    pub fn get(&self, importer: Option<&str>, path: &str) -> Target {
        let target = self.0.get(&(importer.map(str::to_owned), path.to_owned()));
        target.cloned().unwrap_or_else(|| Err("it is not among the source's inputs".to_owned()))
    }

    /// A file that appears earlier in the search path changes a target, and so the digest.
    pub fn digest(&self, digester: Digester) -> Digester {
        self.0.iter().fold(digester, |digester, ((importer, written), target)| {
            let digester = digester.part(importer.as_deref().unwrap_or_default()).part(written);
            match target {
                Ok((path, id)) => digester.part(path).part(id),
                Err(cause) => digester.part("").part(cause),
            }
        })
    }
}

fn find(files: &dyn Files, folders: &[&str], written: &str) -> Result<Target, Fault> {
    const OUTSIDE: &str = "it leads out of the repository";
    if written.starts_with('/') {
        return Ok(Err(OUTSIDE.to_owned()));
    }
    let candidates = folders.iter().filter_map(|folder| paths::clean(format!("{folder}/{written}").as_bytes()).ok());
    let mut tried = Vec::new();
    for candidate in candidates {
        match paths::resolve(files, &candidate) {
            Ok(Found::File(id)) => return Ok(Ok((show(&candidate), id))),
            Ok(Found::Folder(_)) => return Ok(Err(format!("{:?} is a folder", show(&candidate)))),
            Ok(Found::Missing) | Err(Fault::Link { cause: paths::DANGLES, .. }) => tried.push(show(&candidate)),
            Err(fault) if fault.is_transient() => return Err(fault),
            Err(fault) => return Ok(Err(fault.to_string())),
        }
    }
    tried.dedup();
    Ok(Err(match tried.as_slice() {
        [] => OUTSIDE.to_owned(),
        _ => format!("there is no {}; commit it, or add its folder to `jsonnet.libs`", tried.join(" or ")),
    }))
}

#[derive(Clone)]
struct BySize;

impl Weighter<ObjectId, Arc<[Import]>> for BySize {
    fn weight(&self, _: &ObjectId, imports: &Arc<[Import]>) -> u64 {
        128 + imports.iter().map(|import| (size_of::<Import>() + import.path.len()) as u64).sum::<u64>()
    }
}
