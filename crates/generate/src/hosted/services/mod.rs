//! The API of each Git host. A field that an Application's name or source depends on is required in the answer.

pub(super) mod azure;
pub(super) mod bitbucket_cloud;
pub(super) mod bitbucket_server;
pub(super) mod gitea;
pub(super) mod github;
pub(super) mod gitlab;

use serde::{Deserialize, Serialize};

/// A label, among other things.
#[derive(Serialize, Deserialize)]
struct Named {
    name: String,
}

fn names(list: Option<Vec<Named>>) -> Vec<String> {
    list.into_iter().flatten().map(|named| named.name).collect()
}

/// The clone URLs, as both Bitbuckets give them.
#[derive(Serialize, Deserialize)]
struct Links {
    #[serde(default)]
    clone: Vec<Link>,
}

#[derive(Serialize, Deserialize)]
struct Link {
    name: String,
    href: String,
}

impl Links {
    fn named(&self, name: &str) -> Option<String> {
        self.clone.iter().find(|link| link.name == name).map(|link| link.href.clone())
    }
}

/// A branch, as GitLab and Gitea give it.
#[derive(Serialize, Deserialize)]
struct BranchAtCommit {
    name: String,
    commit: Commit,
}

#[derive(Serialize, Deserialize)]
struct Commit {
    id: String,
}

impl From<BranchAtCommit> for super::repositories::Branch {
    fn from(branch: BranchAtCommit) -> Self {
        Self { name: branch.name, sha: branch.commit.id }
    }
}
