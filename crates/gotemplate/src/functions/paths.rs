//! Paths with slashes, by their spelling alone.

use super::Type::Text;
use super::{Function, fixed};

pub static TABLE: &[Function] = &[
    fixed("base osBase", &[Text], |c| Ok(base(&c.text(0)).into())),
    fixed("dir osDir", &[Text], |c| Ok(clean(c.text(0).trim_end_matches(|character| character != '/')).into())),
    fixed("clean osClean", &[Text], |c| Ok(clean(&c.text(0)).into())),
    fixed("ext osExt", &[Text], |c| Ok(extension(&c.text(0)).into())),
    fixed("isAbs osIsAbs", &[Text], |c| Ok(c.bytes(0).starts_with(b"/").into())),
];

fn base(path: &str) -> &str {
    path.rsplit('/').find(|name| !name.is_empty()).unwrap_or(if path.is_empty() { "." } else { "/" })
}

fn extension(path: &str) -> &str {
    path.rfind(['.', '/']).and_then(|at| path.get(at..)).filter(|end| end.starts_with('.')).unwrap_or_default()
}

fn clean(path: &str) -> String {
    let (is_absolute, mut names) = (path.starts_with('/'), Vec::new());
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." if is_absolute || names.last().is_some_and(|last| *last != "..") => _ = names.pop(),
            _ => names.push(name),
        }
    }
    let start = if is_absolute {
        "/"
    } else if names.is_empty() {
        "."
    } else {
        ""
    };
    format!("{start}{}", names.join("/"))
}
