//! Who may do what, by the lines of `argocd-rbac-cm` and of the projects' roles.
//!
//! A [`Policy`] is compiled once, and resolved once for a caller into [`Grants`], which answer each question.

mod built_in;
mod lines;
mod role_line;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use headway_model::project::AppProject;

use lines::{Lines, Mode, Rule};
pub use role_line::check_role_line;

/// What policy lines are about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    Accounts,
    Applications,
    ApplicationSets,
    Certificates,
    Clusters,
    Exec,
    Extensions,
    GpgKeys,
    Logs,
    Projects,
    Repositories,
    WriteRepositories,
}

impl Resource {
    pub const ALL: [Self; 12] = [
        Self::Accounts,
        Self::Applications,
        Self::ApplicationSets,
        Self::Certificates,
        Self::Clusters,
        Self::Exec,
        Self::Extensions,
        Self::GpgKeys,
        Self::Logs,
        Self::Projects,
        Self::Repositories,
        Self::WriteRepositories,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Accounts => "accounts",
            Self::Applications => "applications",
            Self::ApplicationSets => "applicationsets",
            Self::Certificates => "certificates",
            Self::Clusters => "clusters",
            Self::Exec => "exec",
            Self::Extensions => "extensions",
            Self::GpgKeys => "gpgkeys",
            Self::Logs => "logs",
            Self::Projects => "projects",
            Self::Repositories => "repositories",
            Self::WriteRepositories => "write-repositories",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|resource| resource.name() == name)
    }

    /// Whether its objects may be named `<project>/...`.
    pub fn is_in_projects(self) -> bool {
        use Resource::*;
        matches!(self, Applications | ApplicationSets | Clusters | Exec | Logs | Repositories)
    }

    /// The project whose roles have a say about the object.
    pub fn project_of(self, object: &str) -> Option<&str> {
        match self {
            Self::Projects => Some(object),
            _ => object.split_once('/').filter(|_| self.is_in_projects()).map(|(project, _)| project),
        }
    }
}

/// The project and the role of a subject such as `proj:shop:deployer`.
pub fn project_role(subject: &str) -> Option<(&str, &str)> {
    subject.strip_prefix("proj:")?.split_once(':').filter(|(_, role)| !role.contains(':'))
}

#[derive(Debug)]
pub struct Policy {
    lines: Lines,
    mode: Mode,
    default_role: String,
    /// The claims of a token that name its groups.
    pub scopes: Vec<String>,
    /// What is malformed, and what follows from it.
    pub faults: Vec<String>,
}

/// The lines that hold for one project's objects only.
#[derive(Debug)]
pub struct ProjectRoles {
    name: String,
    lines: Lines,
    pub faults: Vec<String>,
}

/// The rules of the default role, the user and each group. Each is judged alone, and one that allows is enough.
#[derive(Debug, Default)]
pub struct Grants(Vec<Vec<Arc<Rule>>>);

impl Default for Policy {
    fn default() -> Self {
        Self::read(&BTreeMap::new())
    }
}

impl Policy {
    /// From the data of `argocd-rbac-cm`. What cannot be read may be a denial, so then only the built-in lines hold.
    pub fn read(data: &BTreeMap<String, String>) -> Self {
        let mut policy = Self::built_in();
        match policy.add(data) {
            Ok(()) => policy,
            Err(fault) => {
                let fault = format!("{fault}; until that is corrected, only the built-in roles are in force");
                Self { faults: vec![fault], ..Self::built_in() }
            }
        }
    }

    fn built_in() -> Self {
        let scopes = vec!["groups".to_owned()];
        Self { lines: built_in::lines(), mode: Mode::Glob, default_role: String::new(), scopes, faults: Vec::new() }
    }

    fn add(&mut self, data: &BTreeMap<String, String>) -> Result<(), String> {
        let value = |key: &str| data.get(key).map_or("", |value| value.trim());
        value("policy.default").clone_into(&mut self.default_role);
        match value("policy.matchMode") {
            "" | "glob" => {}
            "regex" => self.mode = Mode::Regex,
            other => self.faults.push(format!("policy.matchMode is {other:?}, not glob or regex; glob is in force")),
        }
        if !value("scopes").is_empty() {
            let scopes = headway_model::yaml::from_str(value("scopes"));
            self.scopes = scopes.map_err(|_| "scopes is not a list such as [groups, email]")?;
        }
        for (key, text) in data.iter().filter(|(key, _)| key.starts_with("policy.") && key.ends_with(".csv")) {
            for (line, number) in text.lines().zip(1..) {
                let placed = |fault| format!("line {number} of {key} {fault}");
                self.faults.extend(self.lines.add(line, self.mode).map_err(placed)?.map(placed));
            }
        }
        Ok(())
    }

    /// If a line cannot be read, the project's roles grant nothing.
    pub fn roles_of(&self, project: &AppProject) -> ProjectRoles {
        let name = project.name().to_owned();
        let (mut lines, mut faults) = (Lines::default(), Vec::new());
        for role in project.spec.roles.iter().flatten() {
            let subject = format!("proj:{name}:{}", role.name);
            lines.put(&subject, Rule::exactly(Resource::Projects, "get", &name));
            for group in role.groups.iter().flatten() {
                lines.join(group.trim_start().trim_matches('"'), &subject);
            }
            for line in role.policies.iter().flatten().flat_map(|policy| policy.lines()) {
                let placed = |fault| format!("the line {line:?} of the role {} {fault}", role.name);
                match lines.add(line, self.mode) {
                    Ok(fault) => faults.extend(fault.map(placed)),
                    Err(fault) => {
                        let fault =
                            format!("{}; until that is corrected, the project's roles grant nothing", placed(fault));
                        return ProjectRoles { name, lines: Lines::default(), faults: vec![fault] };
                    }
                }
            }
        }
        ProjectRoles { name, lines, faults }
    }

    /// For the objects of `project`, or for those of none. An empty `user` is anonymous.
    pub fn grants(&self, user: &str, groups: &[String], project: Option<&ProjectRoles>) -> Grants {
        let mut all = vec![rules_of(&self.default_role, &[&self.lines])];
        let is_stranger = project_role(user).zip(project).is_some_and(|((own, _), project)| own != project.name);
        if !user.is_empty() && !is_stranger {
            let sources: Vec<&Lines> = [&self.lines].into_iter().chain(project.map(|it| &it.lines)).collect();
            all.extend(project.map(|_| rules_of(&self.default_role, &sources)));
            all.push(rules_of(user, &sources));
            // Otherwise a group could take the rules of a user of the same name.
            let members = groups.iter().filter(|group| sources.iter().any(|it| !it.roles_of(group).is_empty()));
            all.extend(members.map(|group| rules_of(group, &sources)));
        }
        all.retain(|rules| rules.iter().any(|rule| rule.allows));
        Grants(all)
    }
}

/// Those of the subject and of every role that it reaches.
fn rules_of(subject: &str, sources: &[&Lines]) -> Vec<Arc<Rule>> {
    let (mut rules, mut seen, mut waiting) = (Vec::new(), HashSet::from([""]), vec![subject]);
    while let Some(subject) = waiting.pop() {
        if seen.insert(subject) {
            rules.extend(sources.iter().flat_map(|lines| lines.rules_of(subject)).cloned());
            waiting.extend(sources.iter().flat_map(|lines| lines.roles_of(subject)).map(String::as_str));
        }
    }
    rules
}

impl Grants {
    pub fn allow(&self, resource: Resource, action: &str, object: &str) -> bool {
        self.0.iter().any(|rules| {
            let has = |allows| rules.iter().any(|rule| rule.allows == allows && rule.matches(resource, action, object));
            has(true) && !has(false)
        })
    }
}

#[cfg(test)]
mod tests;
