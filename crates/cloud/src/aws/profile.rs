//! The shared `config` and `credentials` files.

use std::collections::BTreeMap;

use crate::environment::{read, read_if_present};
use crate::{Environment, Error, Result};

type Sections = BTreeMap<String, BTreeMap<String, String>>;

pub(crate) struct Profiles {
    /// By `profile NAME` or `services NAME`.
    sections: Sections,
    pub chosen: String,
}

#[derive(Clone, Copy, PartialEq)]
enum File {
    Config,
    Credentials,
}

impl Profiles {
    /// `asked` is the name of a profile, the path of a file, or empty.
    pub fn load(environment: &Environment, asked: &str) -> Result<Self> {
        let mut sections = Sections::new();
        let is_path = asked.starts_with('/');
        if is_path {
            parse(&read(asked, "the cluster's profile")?, File::Config, &mut sections);
        } else {
            let files = [
                (File::Config, "AWS_CONFIG_FILE", ".aws/config"),
                (File::Credentials, "AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials"),
            ];
            for (file, variable, usual) in files {
                let text = match (environment.get(variable), environment.in_home(usual)) {
                    (Some(path), _) => read_if_present(path, variable)?,
                    // A container's user often may not look into what `HOME` names.
                    (None, path) => path.and_then(|path| read_if_present(&path, variable).ok()?),
                };
                parse(&text.unwrap_or_default(), file, &mut sections);
            }
        }
        let named = match asked {
            _ if is_path => Some("default"),
            "" => environment.first_of(&["AWS_PROFILE", "AWS_DEFAULT_PROFILE"]),
            name => Some(name),
        };
        let profiles = Self { sections, chosen: named.unwrap_or("default").to_owned() };
        named.map_or(Ok(()), |name| profiles.require(name))?;
        Ok(profiles)
    }

    pub fn require(&self, profile: &str) -> Result<()> {
        if self.sections.contains_key(&format!("profile {profile}")) {
            return Ok(());
        }
        Err(Error(format!(
            "there is no AWS profile {profile:?}; mount its file, and name that in AWS_CONFIG_FILE or \
             AWS_SHARED_CREDENTIALS_FILE"
        )))
    }

    pub fn get(&self, profile: &str, key: &str) -> Option<&str> {
        self.in_section(&format!("profile {profile}"), key)
    }

    /// A variable, or else the key of the chosen profile that stands for it: `ca_bundle` for `AWS_CA_BUNDLE`.
    pub fn setting<'a>(&'a self, environment: &'a Environment, key: &str) -> Option<&'a str> {
        environment.get(&format!("AWS_{}", key.to_ascii_uppercase())).or_else(|| self.get(&self.chosen, key))
    }

    pub fn is_on(&self, environment: &Environment, key: &str) -> bool {
        self.setting(environment, key).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    pub fn sts_endpoint(&self) -> Option<&str> {
        let services = self.get(&self.chosen, "services");
        let own = services.and_then(|name| self.in_section(&format!("services {name}"), "sts.endpoint_url"));
        own.or_else(|| self.get(&self.chosen, "endpoint_url"))
    }

    fn in_section(&self, section: &str, key: &str) -> Option<&str> {
        self.sections.get(section)?.get(key).map(String::as_str).filter(|value| !value.is_empty())
    }
}

/// Lines that are indented under a key without a value become `key.name`. What is no setting is skipped.
fn parse(text: &str, file: File, sections: &mut Sections) {
    let (mut section, mut parent) = (None, None::<(usize, String)>);
    for line in text.split(['\r', '\n']) {
        let content = without_comment(line).trim();
        if let Some((title, _)) = content.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            let title = title.split_whitespace().collect::<Vec<_>>().join(" ");
            let title =
                if file == File::Credentials || title == "default" { format!("profile {title}") } else { title };
            (section, parent) = (Some(sections.entry(title).or_default()), None);
        } else if let (Some(section), Some((key, value))) = (&mut section, content.split_once('=')) {
            let (key, value) = (key.trim().to_ascii_lowercase(), value.trim().trim_matches('"').to_owned());
            let indent = line.len() - line.trim_start().len();
            match parent.as_ref().filter(|(depth, _)| indent > *depth) {
                Some((_, parent)) => section.insert(format!("{parent}.{key}"), value),
                None => {
                    parent = value.is_empty().then(|| (indent, key.clone()));
                    section.insert(key, value)
                }
            };
        }
    }
}

fn without_comment(line: &str) -> &str {
    if line.trim_start().starts_with(['#', ';']) {
        return "";
    }
    [" #", " ;", "\t#", "\t;"].into_iter().fold(line, |line, mark| line.split(mark).next().unwrap_or(line))
}
