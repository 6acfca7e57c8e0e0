//! The text of a backup, and whether all of it is there.

use std::collections::BTreeMap;

use headway_model::{InvalidManifest, Manifest, Origin, yaml};
use serde_json::Value;

use super::{Id, Kind};

const HEAD: &str = "# Exported by Headway. It holds credentials.";
const END: &str = "# End of export";
const SEPARATOR: &str = "---";

pub struct Backup {
    /// In the order in which they are restored.
    pub objects: BTreeMap<Id, Value>,
    ending: Ending,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Marked,
    /// As Argo CD ends each object.
    Separator,
    Open,
}

/// None of them quotes a value.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error(transparent)]
    Syntax(#[from] yaml::Error),
    #[error("line {0}: {1}")]
    Invalid(usize, InvalidManifest),
    #[error(
        "line {0}: a backup holds only ConfigMaps, Secrets, AppProjects, Applications and ApplicationSets, and no {1}"
    )]
    ForeignKind(usize, String),
    #[error("line {0}: the object has no `{1}`; the file may have been cut short")]
    Incomplete(usize, &'static str),
    #[error("line {0}: {1} is there twice; keep one")]
    Repeated(usize, Id),
    #[error("it holds no object")]
    Empty,
    #[error("it has been cut short: Headway wrote it, and its last line is not `{END}`")]
    CutShort,
    #[error(
        "it may have been cut short, since {0}; if it is whole, add the last line `{END}`, or import without --prune"
    )]
    Doubtful(&'static str),
}

/// `objects` are [portable](Id::portable).
pub fn write<'a>(objects: impl Iterator<Item = &'a Value>) -> String {
    let documents: String = objects.map(|object| yaml::to_string(object) + SEPARATOR + "\n").collect();
    format!("{HEAD}\n{documents}{END}\n")
}

impl Backup {
    /// All of it, or nothing. An object that names no namespace belongs in `home`.
    pub fn read(bytes: &[u8], home: &str) -> Result<Self, Flaw> {
        let text = yaml::decode(bytes)?;
        let lines = || text.lines().map(str::trim_end).filter(|line| !line.is_empty());
        let ending = match lines().rfind(|line| *line == END || !line.starts_with('#')) {
            Some(END) => Ending::Marked,
            // Such as one that has been edited, and then has `---` after its mark.
            Some(SEPARATOR) if lines().rfind(|line| *line != SEPARATOR) == Some(END) => Ending::Marked,
            _ if lines().any(|line| line == HEAD) => return Err(Flaw::CutShort),
            Some(SEPARATOR) => Ending::Separator,
            _ => Ending::Open,
        };
        let mut backup = Self { objects: BTreeMap::new(), ending };
        for document in yaml::documents(&text) {
            let yaml::Document { value, line } = document?;
            match value["items"].as_array().filter(|_| value["kind"].as_str().is_some_and(|it| it.ends_with("List"))) {
                Some(items) => items.iter().try_for_each(|item| backup.add(item.clone(), line, home))?,
                None => backup.add(value, line, home)?,
            }
        }
        if backup.objects.is_empty() { Err(Flaw::Empty) } else { Ok(backup) }
    }

    fn add(&mut self, object: Value, line: usize, home: &str) -> Result<(), Flaw> {
        let manifest = Manifest::new(&object, Origin { file: "".into(), line });
        let found = manifest.map_err(|invalid| Flaw::Invalid(line, invalid))?.object_type;
        let is_it = |kind: &Kind| kind.name() == found.kind.kind && kind.api_version() == found.api_version();
        let kind = Kind::ALL.into_iter().find(is_it).ok_or_else(|| Flaw::ForeignKind(line, found.to_string()))?;
        let id = Id::of(kind, &object, home);
        if id.name.is_empty() {
            return Err(Flaw::Incomplete(line, "metadata.name"));
        } else if kind >= Kind::AppProject && !object["spec"].is_object() {
            return Err(Flaw::Incomplete(line, "spec"));
        }
        let mut object = id.portable(object, home);
        if kind == Kind::Secret && object.get("stringData").is_some() {
            crate::diff::normalize(&found.kind, &mut object);
        }
        self.objects.insert(id.clone(), object).map_or(Ok(()), |_| Err(Flaw::Repeated(line, id)))
    }

    /// Whether its lack of these can be trusted.
    pub fn vouches_for_lack_of<'a>(&self, mut lacking: impl Iterator<Item = &'a Id>) -> Result<(), Flaw> {
        let last = self.objects.keys().next_back().map(|id| id.kind);
        match self.ending {
            Ending::Marked => Ok(()),
            Ending::Open => Err(Flaw::Doubtful("it does not end with `---`")),
            // Argo CD writes the kinds in our order, and a cut between two objects leaves no other sign.
            Ending::Separator if lacking.any(|id| Some(id.kind) > last) => {
                Err(Flaw::Doubtful("it ends before a kind of which all would be pruned"))
            }
            Ending::Separator => Ok(()),
        }
    }
}
