//! The AppProject resource.

use std::collections::BTreeMap;

use crate::ObjectMeta;
use crate::application::Destination;

lossless_structs! {
    /// Limits what a group of Applications may deploy, from where and to where.
    pub struct AppProject {
        /// `argoproj.io/v1alpha1`.
        pub api_version: Option<String>,
        pub kind: Option<String>,
        pub metadata: ObjectMeta,
        pub spec: ProjectSpec,
        pub status: Option<ProjectStatus>,
    }

    /// What the project's Applications may do, and who may act on them.
    pub struct ProjectSpec {
        pub description: Option<String>,
        /// Globs for the repositories that may be deployed from. `!` in front denies.
        pub source_repos: Option<Vec<String>>,
        /// Globs for the clusters and namespaces that may be deployed to. `!` in front denies.
        pub destinations: Option<Vec<Destination>>,
        /// The cluster-scoped kinds that are allowed. The default is none.
        #[schemars(transform = crate::crds::schema::items_require_group_and_kind)]
        pub cluster_resource_whitelist: Option<Vec<KindPattern>>,
        #[schemars(transform = crate::crds::schema::items_require_group_and_kind)]
        pub cluster_resource_blacklist: Option<Vec<KindPattern>>,
        /// The namespaced kinds that are allowed. The default is all.
        #[schemars(transform = crate::crds::schema::items_require_group_and_kind)]
        pub namespace_resource_whitelist: Option<Vec<KindPattern>>,
        #[schemars(transform = crate::crds::schema::items_require_group_and_kind)]
        pub namespace_resource_blacklist: Option<Vec<KindPattern>>,
        /// The other namespaces whose Applications may use this project.
        pub source_namespaces: Option<Vec<String>>,
        pub permit_only_project_scoped_clusters: Option<bool>,
        pub destination_service_accounts: Option<Vec<DestinationServiceAccount>>,
        pub orphaned_resources: Option<OrphanedResources>,
        pub sync_windows: Option<Vec<SyncWindow>>,
        pub signature_keys: Option<Vec<SignatureKey>>,
        /// Which signatures the sources must have.
        pub source_integrity: Option<crate::Unknown>,
        pub roles: Option<Vec<Role>>,
    }

    /// Globs for a kind of object. The core group is empty.
    pub struct KindPattern {
        pub group: Option<String>,
        pub kind: Option<String>,
        pub name: Option<String>,
    }

    /// The account that syncs to a destination act as.
    pub struct DestinationServiceAccount {
        pub server: String,
        pub namespace: Option<String>,
        pub default_service_account: String,
    }

    /// Reports the objects of a destination namespace that no Application manages.
    pub struct OrphanedResources {
        pub warn: Option<bool>,
        pub ignore: Option<Vec<KindPattern>>,
    }

    /// A time in which syncs are allowed or denied.
    pub struct SyncWindow {
        /// `allow` or `deny`.
        pub kind: Option<String>,
        pub schedule: Option<String>,
        pub duration: Option<String>,
        pub time_zone: Option<String>,
        pub applications: Option<Vec<String>>,
        pub clusters: Option<Vec<String>>,
        pub namespaces: Option<Vec<String>>,
        pub and_operator: Option<bool>,
        pub manual_sync: Option<bool>,
        pub sync_overrun: Option<bool>,
        pub description: Option<String>,
    }

    /// A GnuPG key that commits may be signed with.
    pub struct SignatureKey {
        #[serde(rename = "keyID")]
        pub key_id: String,
    }

    /// Permissions within the project, for groups and tokens.
    pub struct Role {
        pub name: String,
        pub description: Option<String>,
        pub policies: Option<Vec<String>>,
        pub groups: Option<Vec<String>>,
        pub jwt_tokens: Option<Vec<IssuedToken>>,
    }

    pub struct IssuedToken {
        pub id: Option<String>,
        pub iat: i64,
        pub exp: Option<i64>,
    }

    pub struct ProjectStatus {
        pub jwt_tokens_by_role: Option<BTreeMap<String, IssuedTokens>>,
    }

    pub struct IssuedTokens {
        pub items: Option<Vec<IssuedToken>>,
    }
}

impl AppProject {
    pub fn name(&self) -> &str {
        self.metadata.name.as_deref().unwrap_or_default()
    }
}
