//! Which sources of the compared repository follow the change, and which stay at a revision of their own.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::Path;

use headway_model::application::Application;
use headway_model::application_set::ApplicationSet;
use headway_model::{normalize_repo_url, semver};
use serde_json::{Value, json};

use super::checkout::Checkout;

pub(super) struct Pinning {
    /// Each URL of the repository, and whether it means the root.
    urls: Vec<(String, bool)>,
    /// Where Git can fetch any of its revisions.
    git_folder: String,
    /// The tags and branches that the change does not move, each with its full name here.
    fixed: BTreeMap<String, String>,
    is_followed: Cell<bool>,
}

impl Pinning {
    pub async fn new(checkout: &Checkout, base: &str, head: Option<&str>) -> anyhow::Result<Self> {
        let refs = checkout.text(&["for-each-ref", "--format=%(refname)"]).await?;
        let full_name = async |name| checkout.text(&["rev-parse", "--verify", "--symbolic-full-name", name]).await;
        let base = full_name(base).await.unwrap_or_default();
        let head = full_name(head.unwrap_or("HEAD")).await.unwrap_or_default();
        let moving = [&base, &head].map(|name| branch_of(name));
        // Unless the base is a branch, there is no telling which branch the change is meant for.
        let knows_branch = moving[0].is_some() && moving[0] != moving[1];
        let mut fixed = BTreeMap::new();
        for name in refs.lines() {
            let other_branch =
                branch_of(name).filter(|it| knows_branch && *it != "HEAD" && !moving.contains(&Some(it)));
            let short = name.strip_prefix("refs/tags/").or(other_branch);
            fixed.extend(short.map(|short| (short.to_owned(), name.to_owned())));
        }
        Ok(Self {
            urls: checkout.urls.iter().map(|(url, below)| (plain(url), below == Path::new(""))).collect(),
            git_folder: checkout.text(&["rev-parse", "--path-format=absolute", "--git-common-dir"]).await?,
            fixed,
            is_followed: Cell::new(false),
        })
    }

    /// Whether any source so far has followed the change.
    pub fn is_followed(&self) -> bool {
        self.is_followed.get()
    }

    /// The Application to render in place of this one.
    pub fn application(&self, app: &Application) -> Application {
        let mut app = app.clone();
        for source in app.spec.source.iter_mut().chain(app.spec.sources.iter_mut().flatten()) {
            let has_prefix = source.tag_prefix.as_ref().is_some_and(|prefix| !prefix.is_empty());
            if let Some(revision) = self.own_revision(&source.repo_url, source.target_revision(), has_prefix) {
                (source.repo_url, source.target_revision) = (self.git_folder.clone(), Some(revision));
            }
        }
        app
    }

    /// The set to generate from in place of this one.
    pub fn set(&self, set: &ApplicationSet) -> ApplicationSet {
        let (mut set, mut generators) = (set.clone(), json!(set.spec.generators));
        self.redirect(&mut generators);
        set.spec.generators = serde_json::from_value(generators).unwrap_or(set.spec.generators);
        set
    }

    fn redirect(&self, generators: &mut Value) {
        for (kind, generator) in
            generators.as_array_mut().into_iter().flatten().flat_map(Value::as_object_mut).flatten()
        {
            let text = |key: &str| generator[key].as_str().unwrap_or_default();
            if kind == "git"
                && let Some(revision) = self.own_revision(text("repoURL"), text("revision"), false)
            {
                (generator["repoURL"], generator["revision"]) = (self.git_folder.as_str().into(), revision.into());
            } else if let Some(children) = generator.get_mut("generators") {
                self.redirect(children);
            }
        }
    }

    /// None for another repository, and for a source that follows the change.
    fn own_revision(&self, url: &str, revision: &str, has_tag_prefix: bool) -> Option<String> {
        let (_, is_root) = self.urls.iter().find(|(known, _)| *known == plain(url))?;
        let revision = revision.trim();
        let short = ["refs/tags/", "refs/heads/"].iter().find_map(|it| revision.strip_prefix(it)).unwrap_or(revision);
        let is_commit = revision.len() >= 7 && revision.chars().all(|it| it.is_ascii_hexdigit());
        let is_version =
            semver::is_constraint(revision) || (has_tag_prefix && semver::Version::parse(revision).is_some());
        let own = self.fixed.get(short).cloned().or_else(|| (is_commit || is_version).then(|| revision.to_owned()));
        let own = own.filter(|_| *is_root);
        self.is_followed.set(self.is_followed() || own.is_none());
        own
    }
}

fn branch_of(full_name: &str) -> Option<&str> {
    full_name.strip_prefix("refs/heads/").or_else(|| Some(full_name.strip_prefix("refs/remotes/")?.split_once('/')?.1))
}

fn plain(url: &str) -> String {
    normalize_repo_url(url.trim().trim_end_matches('/'))
}
