//! Reads `p, subject, resource, action, object, effect` and `g, member, role`.

use std::collections::HashMap;
use std::sync::Arc;

use headway_model::Glob;
use regex::Regex;

use super::Resource;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mode {
    Glob,
    /// Not anchored, as in Argo CD.
    Regex,
}

#[derive(Debug)]
pub(super) enum Pattern {
    Any,
    Exact(String),
    Prefix(String),
    Glob(Glob),
    Regex(Regex),
}

impl Pattern {
    fn new(text: &str, mode: Mode) -> Option<Self> {
        // Most lines end in the only `*`, and a policy may have thousands.
        let prefix = text.strip_suffix('*').filter(|prefix| !prefix.contains(['*', '?', '[', '{', '\\']));
        match (mode, prefix) {
            (Mode::Glob, Some(prefix)) => Some(Self::Prefix(prefix.to_owned())),
            (Mode::Glob, None) => Glob::new(text).ok().map(Self::Glob),
            (Mode::Regex, _) => Regex::new(text).ok().map(Self::Regex),
        }
    }

    fn matches(&self, text: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Exact(exact) => text == exact,
            Self::Prefix(prefix) => text.starts_with(prefix),
            Self::Glob(glob) => glob.matches(text),
            Self::Regex(regex) => regex.is_match(text),
        }
    }
}

#[derive(Debug)]
pub(super) struct Rule {
    pub resources: Vec<Resource>,
    pub action: Pattern,
    pub object: Pattern,
    pub allows: bool,
}

impl Rule {
    pub fn exactly(resource: Resource, action: &str, object: &str) -> Self {
        let [action, object] = [action, object].map(|text| Pattern::Exact(text.to_owned()));
        Self { resources: vec![resource], action, object, allows: true }
    }

    pub fn matches(&self, resource: Resource, action: &str, object: &str) -> bool {
        self.resources.contains(&resource) && self.action.matches(action) && self.object.matches(object)
    }
}

#[derive(Debug, Default)]
pub(super) struct Lines {
    rules: HashMap<String, Vec<Arc<Rule>>>,
    roles: HashMap<String, Vec<String>>,
}

impl Lines {
    pub fn rules_of(&self, subject: &str) -> &[Arc<Rule>] {
        self.rules.get(subject).map_or(&[], Vec::as_slice)
    }

    pub fn roles_of(&self, member: &str) -> &[String] {
        self.roles.get(member).map_or(&[], Vec::as_slice)
    }

    pub fn put(&mut self, subject: &str, rule: Rule) {
        self.rules.entry(subject.to_owned()).or_default().push(Arc::new(rule));
    }

    pub fn join(&mut self, member: &str, role: &str) {
        self.roles.entry(member.to_owned()).or_default().push(role.to_owned());
    }

    /// Fails for a line that has no known form. A lesser fault is returned, and is read the way that allows least.
    pub fn add(&mut self, line: &str, mode: Mode) -> Result<Option<String>, String> {
        let line = line.trim();
        if line.is_empty() || line.starts_with('#') {
            return Ok(None);
        }
        let fields = fields(line).ok_or("has a misplaced quote")?;
        match fields.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["g", member, role] => self.join(member, role),
            ["p", subject, resource, action, object, effect] => {
                return Ok(self.add_rule(subject, [resource, action, object], effect, mode));
            }
            _ => return Err("is not `p, subject, resource, action, object, effect` or `g, member, role`".to_owned()),
        }
        Ok(None)
    }

    fn add_rule(&mut self, subject: &str, texts: [&str; 3], effect: &str, mode: Mode) -> Option<String> {
        let allows = effect.to_ascii_lowercase().starts_with("allow");
        let (subject, texts) = if allows { (subject, texts) } else { (subject.trim(), texts.map(str::trim)) };
        let patterns = texts.map(|text| Pattern::new(text, mode));
        let fault = match texts.iter().zip(&patterns).find(|(_, pattern)| pattern.is_none()) {
            Some((text, _)) => Some(format!("has the malformed pattern {text:?}")),
            None => (!matches!(effect, "allow" | "deny")).then(|| format!("ends in {effect:?}, not in allow or deny")),
        };
        if allows && fault.is_some() {
            return fault.map(|fault| format!("{fault}, so it allows nothing"));
        }
        let [resource, action, object] = patterns.map(|pattern| pattern.unwrap_or(Pattern::Any));
        let resources = Resource::ALL.into_iter().filter(|it| resource.matches(it.name())).collect();
        self.put(subject, Rule { resources, action, object, allows });
        fault.map(|fault| format!("{fault}, so it denies all that it could mean"))
    }
}

/// One record of CSV, less the space before each field.
fn fields(line: &str) -> Option<Vec<String>> {
    let (mut fields, mut rest) = (Vec::new(), line);
    loop {
        rest = rest.trim_start();
        let mut field = String::new();
        if rest.starts_with('"') {
            while let Some(quoted) = rest.strip_prefix('"') {
                let (part, after) = quoted.split_once('"')?;
                field.extend([part, if after.starts_with('"') { "\"" } else { "" }]);
                rest = after;
            }
        } else {
            let (plain, after) = rest.split_at(rest.find([',', '"']).unwrap_or(rest.len()));
            (field, rest) = (plain.to_owned(), after);
        }
        fields.push(field);
        if rest.is_empty() {
            return Some(fields);
        }
        rest = rest.strip_prefix(',')?;
    }
}
