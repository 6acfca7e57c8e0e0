//! `.helmignore`, as helm applies it.

use headway_model::Glob;

use super::glob::name_pattern;

pub(super) struct Ignore(Vec<Rule>);

struct Rule {
    glob: Glob,
    is_negated: bool,
    folders_only: bool,
    /// Otherwise it is matched against the last name.
    whole_path: bool,
}

impl Ignore {
    /// The error is the line that helm would refuse.
    pub fn parse(text: &str) -> Result<Self, String> {
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
        let lines = lines.filter(|line| !line.is_empty() && !line.starts_with('#')).chain(["templates/.?*"]);
        lines.map(|line| Rule::parse(line).ok_or_else(|| line.to_owned())).collect::<Result<_, _>>().map(Self)
    }

    /// Unlike in Git, `!pattern` does not bring files back: it leaves out everything else.
    pub fn leaves_out(&self, path: &str, is_folder: bool) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        self.0.iter().any(|rule| {
            let text = if rule.whole_path { path } else { name };
            ((is_folder || !rule.folders_only) && rule.glob.matches(text)) != rule.is_negated
        })
    }
}

impl Rule {
    fn parse(line: &str) -> Option<Self> {
        if line.contains("**") {
            return None;
        }
        let pattern = line.strip_prefix('!').unwrap_or(line);
        // Helm has no alternatives in braces.
        let pattern = &pattern.strip_suffix('/').unwrap_or(pattern).replace('{', "[{]");
        Some(Self {
            glob: name_pattern(pattern.strip_prefix('/').unwrap_or(pattern)).ok()?,
            is_negated: line.starts_with('!'),
            folders_only: line.ends_with('/'),
            whole_path: pattern.contains('/'),
        })
    }
}
