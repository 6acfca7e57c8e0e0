//! Sync options, and the annotations by which an object steers its own sync.

use headway_model::names::annotation;
use serde_json::Value;

use crate::hook::Hook;
use crate::write::Propagation;

/// What stands between an object and its deletion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guard {
    Open,
    Confirm,
    Never,
}

/// The options of an Application, an operation or one object. None means not set. Argo CD accepts options
/// that mean nothing, so we do too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SyncOptions {
    pub server_side: Option<bool>,
    pub validate: Option<bool>,
    pub prune: Option<Guard>,
    pub delete: Option<Guard>,
    pub propagation: Option<Propagation>,
    pub prune_last: bool,
    pub create_namespace: bool,
    pub tolerate_missing_kind: bool,
    pub fail_on_shared: bool,
    pub skip_client_side_migration: bool,
    pub replace: bool,
    /// From an operation's strategy or an object's annotation. As an Application's option it means nothing.
    pub force: bool,
    pub only_out_of_sync: bool,
    pub respect_ignored_differences: bool,
}

impl SyncOptions {
    pub fn parse(options: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut parsed = Self::default();
        for option in options {
            let Some((name, value)) = option.as_ref().trim().split_once('=') else { continue };
            let on = value == "true";
            let guard = match value {
                "false" => Guard::Never,
                "confirm" => Guard::Confirm,
                _ => Guard::Open,
            };
            match name {
                "ServerSideApply" => parsed.server_side = Some(on),
                "Validate" => parsed.validate = Some(value != "false"),
                "Prune" => parsed.prune = Some(guard),
                "Delete" => parsed.delete = Some(guard),
                "PrunePropagationPolicy" => parsed.propagation = Propagation::parse(value),
                "PruneLast" => parsed.prune_last = on,
                "CreateNamespace" => parsed.create_namespace = on,
                "SkipDryRunOnMissingResource" => parsed.tolerate_missing_kind = on,
                "FailOnSharedResource" => parsed.fail_on_shared = on,
                "ClientSideApplyMigration" => parsed.skip_client_side_migration = value == "false",
                "Replace" => parsed.replace = on,
                "ApplyOutOfSyncOnly" => parsed.only_out_of_sync = on,
                "RespectIgnoreDifferences" => parsed.respect_ignored_differences = on,
                _ => {}
            }
        }
        parsed
    }

    /// These options as they apply to an object with options of its own.
    #[must_use]
    pub fn for_object(self, own: &Self) -> Self {
        Self {
            server_side: own.server_side.or(self.server_side),
            validate: own.validate.filter(|validate| !validate).or(self.validate),
            prune: own.prune.or(self.prune),
            delete: own.delete.or(self.delete),
            prune_last: own.prune_last || self.prune_last,
            tolerate_missing_kind: own.tolerate_missing_kind || self.tolerate_missing_kind,
            replace: own.replace || self.replace,
            force: own.force || self.force,
            ..self
        }
    }

    /// `Replace` and `Force` also count where only the live object has them.
    #[must_use]
    pub fn with_live(self, live: Option<&Self>) -> Self {
        live.map_or(self, |live| Self {
            replace: self.replace || live.replace,
            force: self.force || live.force,
            ..self
        })
    }
}

/// What an object's annotations ask for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Directives {
    pub wave: i32,
    pub options: SyncOptions,
    pub hook: Hook,
    pub ignore_extraneous: bool,
    pub ignore_health: bool,
    /// Survives the deletion of its Application, but not a prune.
    pub kept_by_helm: bool,
}

impl Directives {
    pub fn of(object: &Value) -> Self {
        let annotations = &object["metadata"]["annotations"];
        let text = |key: &str| annotations[key].as_str();
        let list = |key: &str| text(key).into_iter().flat_map(|list| list.split(',')).map(str::trim);
        let number = |key: &str| text(key)?.trim().parse().ok();
        Self {
            wave: number(annotation::SYNC_WAVE).or_else(|| number(annotation::HELM_HOOK_WEIGHT)).unwrap_or(0),
            options: SyncOptions {
                force: list(annotation::SYNC_OPTIONS).any(|option| option == "Force=true"),
                ..SyncOptions::parse(list(annotation::SYNC_OPTIONS))
            },
            hook: Hook::of(annotations),
            ignore_extraneous: list(annotation::COMPARE_OPTIONS).any(|option| option == "IgnoreExtraneous"),
            ignore_health: text(annotation::IGNORE_HEALTHCHECK) == Some("true"),
            kept_by_helm: text(annotation::HELM_RESOURCE_POLICY) == Some("keep"),
        }
    }
}
