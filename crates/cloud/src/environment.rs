//! The variables of the process, and the files that they name.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read as _};

use crate::{Error, Result};

const MAX_FILE_BYTES: u64 = 1 << 20;

/// An empty variable counts as unset.
#[derive(Clone, Default)]
pub struct Environment(BTreeMap<String, String>);

impl FromIterator<(String, String)> for Environment {
    fn from_iter<T: IntoIterator<Item = (String, String)>>(variables: T) -> Self {
        Self(variables.into_iter().collect())
    }
}

impl Environment {
    pub fn of_this_process() -> Self {
        let variables = std::env::vars_os();
        variables.filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?))).collect()
    }

    /// Without the line break that `echo value | base64` leaves in a Secret.
    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(|value| value.trim_end_matches(['\r', '\n'])).filter(|value| !value.is_empty())
    }

    pub(crate) fn first_of(&self, names: &[&str]) -> Option<&str> {
        names.iter().find_map(|name| self.get(name))
    }

    pub(crate) fn is_true(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    pub(crate) fn in_home(&self, path: &str) -> Option<String> {
        Some(format!("{}/{path}", self.get("HOME")?))
    }
}

/// `setting` is what names the file. Space around the content is dropped.
pub(crate) fn read(path: &str, setting: &str) -> Result<String> {
    read_if_present(path, setting)?
        .ok_or_else(|| Error(format!("the file that {setting} names is missing; mount it, or correct the path")))
}

/// Errors leave out the path, where people paste the credential itself by mistake.
pub(crate) fn read_if_present(path: &str, setting: &str) -> Result<Option<String>> {
    let mut content = Vec::new();
    match File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut content)) {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        Err(error) => Err(Error(format!("cannot read the file that {setting} names: {}", error.kind()))),
        Ok(size) if size as u64 > MAX_FILE_BYTES => Err(Error(format!("the file that {setting} names is over 1 MiB"))),
        Ok(_) => Ok(Some(String::from_utf8_lossy(&content).trim_start_matches('\u{feff}').trim().to_owned())),
    }
}
