use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::scratch::{create_folder, write_file};
use crate::{Error, Result};

/// What a commit does to a path. Text, bytes, an object and a list of objects all convert to it.
#[derive(Clone, Debug)]
pub enum Content {
    File(Vec<u8>),
    Symlink(PathBuf),
    /// Of a file or a whole folder.
    Deleted,
}

/// Paths and contents of mixed types, for [`Repository::commit`](crate::git::Repository::commit):
/// `files!["README.md" => "text", "old.yaml" => Content::Deleted]`.
#[macro_export]
macro_rules! files {
    ($($path:expr => $content:expr),+ $(,)?) => {
        [$((::std::string::String::from($path), $crate::git::Content::from($content))),+]
    };
}

impl Content {
    pub(super) fn put_at(&self, path: &Path) -> Result<()> {
        // First, so that writing never goes through a link that was there.
        match path.symlink_metadata() {
            Ok(old) if old.is_dir() => std::fs::remove_dir_all(path),
            Ok(_) => std::fs::remove_file(path),
            Err(error) if error.kind() == ErrorKind::NotFound && !matches!(self, Self::Deleted) => Ok(()),
            Err(error) => Err(error),
        }
        .map_err(Error::file("remove", path))?;
        match self {
            Self::File(bytes) => write_file(path, bytes),
            Self::Symlink(target) => {
                path.parent().map_or(Ok(()), create_folder)?;
                std::os::unix::fs::symlink(target, path).map_err(Error::file("make the link", path))
            }
            Self::Deleted => Ok(()),
        }
    }
}

impl From<Vec<u8>> for Content {
    fn from(bytes: Vec<u8>) -> Self {
        Self::File(bytes)
    }
}

impl From<String> for Content {
    fn from(text: String) -> Self {
        Self::File(text.into())
    }
}

impl From<&str> for Content {
    fn from(text: &str) -> Self {
        Self::File(text.into())
    }
}

/// JSON, which is YAML too.
impl From<Value> for Content {
    fn from(object: Value) -> Self {
        format!("{object:#}\n").into()
    }
}

/// One YAML document each.
impl<const N: usize> From<[Value; N]> for Content {
    fn from(objects: [Value; N]) -> Self {
        Vec::from(objects).into()
    }
}

impl From<Vec<Value>> for Content {
    fn from(objects: Vec<Value>) -> Self {
        objects.iter().map(|object| format!("---\n{object:#}\n")).collect::<String>().into()
    }
}
