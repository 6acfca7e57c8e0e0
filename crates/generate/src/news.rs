//! Which generators a forge's webhook concerns.

use serde_json::Value;

use crate::inputs::{Question, Service};

/// Something has happened to a repository, its refs or its pull requests. The host is left out, since a forge's API
/// often has another name than its pages, and to ask once too often does no harm.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct News {
    /// The paths of the repository's URLs, such as `team/app`.
    pub paths: Vec<String>,
    /// GitLab's number for the project.
    pub project_id: Option<u64>,
    /// Only a pull request has changed.
    pub is_of_a_pull_request: bool,
}

impl News {
    pub(crate) fn concerns(&self, question: &Question) -> bool {
        let generator: Value = question.read().unwrap_or_default();
        let mut providers = generator.as_object().into_iter().flatten().map(|(_, provider)| provider);
        let named = |provider: &Value, fields: &[&str]| {
            fields.iter().find_map(|field| provider[field].as_str()).map(|name| name.trim_matches('/').to_lowercase())
        };
        let mut paths = self.paths.iter().map(|path| format!("/{}", path.to_lowercase().replace("/_git/", "/")));
        match question.service {
            // There is no telling what a plugin's answer depends on.
            Service::Plugin => true,
            Service::Decisions => false,
            Service::ScmProvider => {
                let owner =
                    providers.find_map(|it| named(it, &["teamProject", "organization", "group", "owner", "project"]));
                !self.is_of_a_pull_request
                    && owner.is_some_and(|owner| paths.any(|it| it.contains(&format!("/{owner}/"))))
            }
            Service::PullRequests => providers.any(|provider| {
                let repository = match (named(provider, &["owner", "project"]), named(provider, &["repo"])) {
                    (Some(owner), Some(name)) => format!("/{owner}/{name}"),
                    (Some(project), None) if project.parse().ok().is_some_and(|id| self.project_id == Some(id)) => {
                        return true;
                    }
                    (Some(project), None) => format!("/{project}"),
                    (None, _) => return false,
                };
                paths.clone().any(|path| path.ends_with(&repository))
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn news_reaches_the_generators_of_its_repository_or_its_owner() {
        use Service::*;
        let cases = [
            (PullRequests, json!({"github": {"owner": "Team", "repo": "App"}, "filters": []}), "team/app", true),
            (PullRequests, json!({"github": {"owner": "team", "repo": "app"}}), "steam/app", false),
            (PullRequests, json!({"gitlab": {"project": "7"}}), "any/name", true),
            (PullRequests, json!({"gitlab": {"project": "8"}}), "any/name", false),
            (PullRequests, json!({"gitlab": {"project": "a/b/c"}}), "a/b/c", true),
            (PullRequests, json!({"bitbucketServer": {"project": "T", "repo": "app"}}), "scm/t/app", true),
            (
                PullRequests,
                json!({"azuredevops": {"organization": "o", "project": "p", "repo": "r"}}),
                "p/_git/r",
                true,
            ),
            (ScmProvider, json!({"gitlab": {"group": "a/b"}}), "a/b/c/app", true),
            (ScmProvider, json!({"github": {"organization": "app"}}), "team/app", false),
            (Plugin, json!({"configMapRef": {"name": "any"}}), "team/app", true),
        ];
        for (service, generator, path, expected) in cases {
            let question = Question::new(service, &generator, true);
            let push = News { paths: vec![path.to_owned()], project_id: Some(7), is_of_a_pull_request: false };
            assert_eq!(push.concerns(&question), expected, "{generator} on {path}");
            let pull_request = News { is_of_a_pull_request: true, ..push };
            assert_eq!(pull_request.concerns(&question), expected && service != ScmProvider, "{generator} on {path}");
        }
    }
}
