//! The annotations, labels and finalizers that Argo CD, kubectl and Headway give meaning to.

pub const GROUP: &str = "argoproj.io";
pub const API_VERSION: &str = "argoproj.io/v1alpha1";

/// The destination that means the cluster that Headway is connected to.
pub const IN_CLUSTER_SERVER: &str = "https://kubernetes.default.svc";
pub const IN_CLUSTER_NAME: &str = "in-cluster";
pub const DEFAULT_PROJECT: &str = "default";
pub const SETTINGS_CONFIG_MAP: &str = "argocd-cm";
pub const PARAMETERS_CONFIG_MAP: &str = "argocd-cmd-params-cm";
pub const SETTINGS_SECRET: &str = "argocd-secret";
pub const KNOWN_HOSTS_CONFIG_MAP: &str = "argocd-ssh-known-hosts-cm";
pub const GPG_KEYS_CONFIG_MAP: &str = "argocd-gpg-keys-cm";
pub const TLS_CERTIFICATES_CONFIG_MAP: &str = "argocd-tls-certs-cm";

/// Argo CD's own field manager, so that either controller can go on from what the other applied.
pub const APPLY_FIELD_MANAGER: &str = "argocd-controller";
/// What Argo CD creates or replaces under `Replace=true` has this manager, and no last-applied annotation.
pub const ARGO_CD_REPLACE_FIELD_MANAGER: &str = "argocd-application-controller";
/// Differs from [`APPLY_FIELD_MANAGER`], so that applying a child Application never claims its status.
pub const STATUS_FIELD_MANAGER: &str = "headway";

pub mod annotation {
    pub const APPLY_MIGRATION_MANAGER: &str = "argocd.argoproj.io/client-side-apply-migration-manager";
    pub const COMPARE_OPTIONS: &str = "argocd.argoproj.io/compare-options";
    pub const DELETION_APPROVED: &str = "argocd.argoproj.io/deletion-approved";
    pub const HOOK: &str = "argocd.argoproj.io/hook";
    pub const HOOK_DELETE_POLICY: &str = "argocd.argoproj.io/hook-delete-policy";
    pub const IGNORE_HEALTHCHECK: &str = "argocd.argoproj.io/ignore-healthcheck";
    pub const INSTALLATION_ID: &str = "argocd.argoproj.io/installation-id";
    pub const MANIFEST_GENERATE_PATHS: &str = "argocd.argoproj.io/manifest-generate-paths";
    pub const REFRESH: &str = "argocd.argoproj.io/refresh";
    pub const SKIP_RECONCILE: &str = "argocd.argoproj.io/skip-reconcile";
    pub const SYNC_OPTIONS: &str = "argocd.argoproj.io/sync-options";
    pub const SYNC_WAVE: &str = "argocd.argoproj.io/sync-wave";
    pub const TRACKING_ID: &str = "argocd.argoproj.io/tracking-id";
    pub const LINK_PREFIX: &str = "link.argocd.argoproj.io/";

    pub const HELM_HOOK: &str = "helm.sh/hook";
    pub const HELM_HOOK_DELETE_POLICY: &str = "helm.sh/hook-delete-policy";
    pub const HELM_HOOK_WEIGHT: &str = "helm.sh/hook-weight";
    pub const HELM_RESOURCE_POLICY: &str = "helm.sh/resource-policy";

    pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

    pub const DEPENDS_ON: &str = "headway/depends-on";
    /// On a hook: the attempt and phase that created it.
    pub const HOOK_RUN: &str = "headway/hook-run";
    /// On an Application: the input digest last compared.
    pub const INPUTS: &str = "headway/inputs";
    /// On an Application whose sources lead to further inputs that can move: their pins, as last compared.
    pub const PINS: &str = "headway/pins";
    pub const SYNC_TIMEOUT: &str = "headway/sync-timeout";
}

pub mod label {
    pub const INSTANCE: &str = "app.kubernetes.io/instance";
    pub const SECRET_TYPE: &str = "argocd.argoproj.io/secret-type";
}

pub mod finalizer {
    /// Also with the suffix `/foreground` or `/background`.
    pub const RESOURCES: &str = "resources-finalizer.argocd.argoproj.io";
    /// Keeps a hook until its result is recorded.
    pub const HOOK: &str = "argocd.argoproj.io/hook-finalizer";
    pub const PRE_DELETE: &str = "pre-delete-finalizer.argocd.argoproj.io";
    pub const POST_DELETE: &str = "post-delete-finalizer.argocd.argoproj.io";
}
