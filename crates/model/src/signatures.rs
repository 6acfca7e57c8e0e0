//! Which Git signatures a project requires: its `sourceIntegrity` and `signatureKeys`.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;

use crate::project::ProjectSpec;
use crate::{Digest, Digester, Glob, normalize_repo_url, redact_repo_url};

/// The public keys in `argocd-gpg-keys-cm`.
#[derive(Clone, Debug)]
pub struct Keyring {
    armored: Arc<[String]>,
    digest: Digest,
}

impl Keyring {
    pub fn new(data: &BTreeMap<String, String>) -> Self {
        let digest = data.values().fold(Digester::default(), Digester::part).finish();
        Self { armored: data.values().cloned().collect(), digest }
    }

    pub fn armored(&self) -> &[String] {
        &self.armored
    }

    pub fn digest(&self) -> Digest {
        self.digest
    }
}

impl Default for Keyring {
    fn default() -> Self {
        Self::new(&BTreeMap::new())
    }
}

impl PartialEq for Keyring {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest
    }
}

impl Eq for Keyring {}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Depth {
    /// The annotated tag that the revision names, or else its commit.
    Head,
    /// That tag, the commit, and its ancestors back to the seals.
    Strict,
}

/// What must be signed in one repository, and by whom.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Demand {
    pub depth: Depth,
    /// Key ids and fingerprints, in upper case.
    pub keys: Arc<[String]>,
    pub keyring: Keyring,
}

impl Demand {
    pub fn allows(&self, fingerprint: &str) -> bool {
        self.keys.iter().any(|key| fingerprint.ends_with(key))
    }
}

/// None where the mode is `none`.
type Requirement = Option<(Depth, Arc<[String]>)>;

/// Rules that cannot be read hold the reason, and refuse every repository.
#[derive(Debug)]
pub struct SignatureRules(Result<Rules, String>);

#[derive(Debug)]
struct Rules {
    policies: Vec<Policy>,
    /// From `signatureKeys`, for the repositories that no policy covers.
    otherwise: Requirement,
}

#[derive(Debug)]
struct Policy {
    repositories: Vec<RepositoryPattern>,
    requirement: Requirement,
}

#[derive(Debug)]
struct RepositoryPattern {
    excludes: bool,
    as_written: Glob,
    plain: Glob,
}

impl SignatureRules {
    pub fn of(project: &ProjectSpec) -> Self {
        Self(Rules::read(project))
    }

    /// For a Git repository. None if it need not be signed.
    pub fn demand(&self, url: &str, keyring: &Keyring) -> Result<Option<Demand>, String> {
        let rules = self.0.as_ref().map_err(Clone::clone)?;
        let mut covering = rules.covering(|pattern| pattern.as_written.matches(url));
        if covering.is_empty() && !rules.policies.is_empty() {
            // Another spelling of the URL must not get around a policy.
            let plain = plain_form(url);
            covering = rules.covering(|pattern| pattern.as_written.matches(url) || pattern.plain.matches(&plain));
        }
        let requirement = match covering[..] {
            [] => &rules.otherwise,
            [policy] => &policy.requirement,
            _ => {
                let (count, url) = (covering.len(), redact_repo_url(url));
                return Err(format!("{count} policies of `sourceIntegrity` cover {url}; exclude it from all but one"));
            }
        };
        Ok(requirement.clone().map(|(depth, keys)| Demand { depth, keys, keyring: keyring.clone() }))
    }
}

impl Rules {
    fn read(project: &ProjectSpec) -> Result<Self, String> {
        let listed: Vec<&str> = project.signature_keys.iter().flatten().map(|key| &*key.key_id).collect();
        let keys = read_keys(&listed).map_err(|cause| format!("`signatureKeys` is invalid: {cause}"))?;
        let policies = read_policies(project).map_err(|cause| format!("`sourceIntegrity` is invalid: {cause}"))?;
        Ok(Self { policies, otherwise: (!keys.is_empty()).then_some((Depth::Head, keys)) })
    }

    fn covering(&self, matches: impl Fn(&RepositoryPattern) -> bool) -> Vec<&Policy> {
        let covers = |policy: &&Policy| {
            let has = |excludes| policy.repositories.iter().any(|it| it.excludes == excludes && matches(it));
            has(false) && !has(true)
        };
        self.policies.iter().filter(covers).collect()
    }
}

// An unknown field may be a restriction of a later Argo CD, which we could not enforce.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenIntegrity {
    git: Option<WrittenGit>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenGit {
    policies: Option<Vec<WrittenPolicy>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenPolicy {
    repos: Vec<WrittenRepository>,
    gpg: WrittenGpg,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenRepository {
    url: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenGpg {
    mode: String,
    keys: Option<Vec<String>>,
}

fn read_policies(project: &ProjectSpec) -> Result<Vec<Policy>, String> {
    let Some(fields) = &project.source_integrity else { return Ok(Vec::new()) };
    let written: WrittenIntegrity =
        serde_json::from_value(fields.clone().into_iter().collect()).map_err(|error| error.to_string())?;
    written.git.and_then(|git| git.policies).into_iter().flatten().map(read_policy).collect()
}

fn read_policy(WrittenPolicy { repos, gpg }: WrittenPolicy) -> Result<Policy, String> {
    let depth = match gpg.mode.as_str() {
        "none" => None,
        "head" => Some(Depth::Head),
        "strict" => Some(Depth::Strict),
        other => return Err(format!("the mode {other:?} is not none, head or strict")),
    };
    let keys = gpg.keys.unwrap_or_default();
    let requirement = depth.map(|depth| read_keys(&keys).map(|keys| (depth, keys))).transpose()?;
    let pattern = |WrittenRepository { url }: &WrittenRepository| {
        let glob = |text: &str| Glob::new(text).map_err(|error| error.to_string());
        let text = url.strip_prefix('!').unwrap_or(url);
        Ok(RepositoryPattern {
            excludes: url.starts_with('!'),
            as_written: glob(text)?,
            plain: glob(&plain_form(text))?,
        })
    };
    Ok(Policy { repositories: repos.iter().map(pattern).collect::<Result<_, String>>()?, requirement })
}

fn read_keys(keys: &[impl AsRef<str>]) -> Result<Arc<[String]>, String> {
    let read = |key: &str| match matches!(key.len(), 16 | 40) && key.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        true => Ok(key.to_uppercase()),
        false => Err(format!("{key:?} is not a key id of 16 hexadecimal digits, or a fingerprint of 40")),
    };
    keys.iter().map(|key| read(key.as_ref().trim())).collect()
}

/// The normal form, less a login and a slash at the end.
fn plain_form(url: &str) -> String {
    normalize_repo_url(&redact_repo_url(url.trim().trim_end_matches('/')).replacen("://***@", "://", 1))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    const KEY: &str = "0123456789abcdef";

    fn policy(urls: &[&str], mode: &str) -> Value {
        let repos: Vec<_> = urls.iter().map(|url| json!({"url": url})).collect();
        json!({"repos": repos, "gpg": {"mode": mode, "keys": [KEY]}})
    }

    fn with_policies(policies: &[Value]) -> Value {
        json!({"sourceIntegrity": {"git": {"policies": policies}}})
    }

    fn depth(spec: &Value, url: &str) -> Result<Option<Depth>, String> {
        let rules = SignatureRules::of(&serde_json::from_value(spec.clone()).unwrap());
        Ok(rules.demand(url, &Keyring::default())?.map(|demand| demand.depth))
    }

    #[test]
    fn a_repository_comes_under_its_one_policy_however_it_is_spelled() {
        let mut spec = with_policies(&[
            policy(&["https://git.example/team/*", "!https://git.example/team/lab.git"], "strict"),
            policy(&["https://git.example/web.git"], "head"),
            policy(&["https://git.example/open"], "none"),
        ]);
        let cases = [
            ("https://git.example/team/a/b.git", Some(Depth::Strict)),
            ("https://git.example/team/lab.git", None),
            ("https://git.example/web.git", Some(Depth::Head)),
            ("https://me@GIT.example/web/", Some(Depth::Head)),
            ("https://git.example/open", None),
            ("https://git.example/other", None),
        ];
        for (url, expected) in cases {
            assert_eq!(depth(&spec, url), Ok(expected), "{url}");
        }
        spec["signatureKeys"] = json!([{"keyID": KEY}]);
        assert_eq!(depth(&spec, "https://git.example/other"), Ok(Some(Depth::Head)));
        assert_eq!(depth(&spec, "https://git.example/open"), Ok(None));
    }

    #[test]
    fn rules_that_cannot_be_enforced_refuse() {
        let cases = [
            (with_policies(&[policy(&["*"], "head"), policy(&["https://*"], "none")]), "2 policies"),
            (with_policies(&[policy(&["*"], "deep")]), "\"deep\" is not"),
            (with_policies(&[policy(&["https://{a"], "head")]), "not a valid glob"),
            (with_policies(&[json!({"repos": [{"url": "*"}]})]), "missing field `gpg`"),
            (json!({"sourceIntegrity": {"oci": {}}}), "unknown field `oci`"),
            (json!({"signatureKeys": [{"keyID": ""}]}), "is not a key id"),
            (json!({"signatureKeys": [{"keyID": "89ABCDEF"}]}), "is not a key id"),
        ];
        for (spec, cause) in cases {
            let refusal = depth(&spec, "https://git.example/web").unwrap_err();
            assert!(refusal.contains(cause), "{refusal}");
        }
    }
}
