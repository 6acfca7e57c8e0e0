//! Which differences count for an object: `ignoreDifferences` and the compare options, from wherever they are set.

use headway_model::application::{Application, ConditionType, IgnoredDifference};
use headway_model::names::{GROUP, SETTINGS_CONFIG_MAP, annotation};
use headway_model::settings::{DiffSettings, KindPattern, KnownTypeField, Settings};
use headway_model::{Digest, GroupKind};
use serde_json::Value;

use crate::diff::{self, Fields};
use crate::notice::Notice;
use crate::target::Target;

const SERVER_SIDE_PARAMETER: &str = "controller.diff.server.side";

/// When the server is asked what an apply would change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strategy {
    /// Where it might normalise a difference away.
    #[default]
    Local,
    /// About every difference. What webhooks change outside the manifest does not count.
    ServerSide,
    /// Always, and all that webhooks change counts.
    ServerSideWithWebhooks,
}

/// The rules for all objects of one Application.
#[derive(Debug, Default)]
pub struct DiffRules {
    own: Vec<(KindPattern, IgnoredDifference)>,
    pub settings: DiffSettings,
    pub strategy: Strategy,
}

impl DiffRules {
    pub fn of(app: &Application, settings: &Settings) -> Self {
        let rules = app.spec.ignore_differences.iter().flatten();
        let own = rules.filter_map(|rule| Some((pattern(rule).ok()?, rule.clone()))).collect();
        Self { own, settings: settings.diffing.clone(), strategy: strategy(app, settings) }
    }

    pub fn for_object(&self, target: &Target) -> ObjectRules<'_> {
        let key = &target.key;
        let mut rules = ObjectRules {
            is_secret: key.kind.is_secret(),
            ignores_aggregated_rules: self.settings.ignore_aggregated_roles && is_role(&key.kind),
            strategy: self.strategy,
            ..ObjectRules::default()
        };
        let names = |rule: &Option<String>, own: &str| rule.as_deref().is_none_or(|it| it.is_empty() || it == own);
        for (pattern, rule) in &self.own {
            if pattern.matches(&key.kind) && names(&rule.name, &key.name) && names(&rule.namespace, &key.namespace) {
                rules.add([&rule.json_pointers, &rule.jq_path_expressions, &rule.managed_fields_managers]);
            }
        }
        for customization in self.settings.customizations_of(&key.kind) {
            let rule = &customization.ignored;
            rules.add([&rule.json_pointers, &rule.jq_path_expressions, &rule.managed_fields_managers]);
            rules.known_types.extend_from_slice(&customization.known_types);
        }
        if rules.known_types.is_empty() && key.kind.is(GROUP, "Rollout") {
            let (field, r#type) = ("spec.template.spec".to_owned(), "core/v1/PodSpec".to_owned());
            rules.known_types.push(KnownTypeField { field, r#type });
        }
        rules.compares_status = self.settings.compares_status(&key.kind);
        rules
    }
}

fn pattern(rule: &IgnoredDifference) -> Result<KindPattern, String> {
    KindPattern::new(rule.group.as_deref().unwrap_or_default(), &rule.kind)
}

/// About the rules that cannot match anything.
pub(crate) fn notices(app: &Application) -> impl Iterator<Item = Notice> {
    app.spec.ignore_differences.iter().flatten().filter_map(|rule| pattern(rule).err()).map(|cause| skipped(&cause))
}

fn strategy(app: &Application, settings: &Settings) -> Strategy {
    let options = app.annotation(annotation::COMPARE_OPTIONS).unwrap_or_default();
    let has = |wanted: &str| options.split(',').any(|option| option.trim() == wanted);
    let is_asked_for = has("ServerSideDiff=true") || settings.parameters.flag(SERVER_SIDE_PARAMETER) == Some(true);
    match (is_asked_for && !has("ServerSideDiff=false"), has("IncludeMutationWebhook=true")) {
        (false, _) => Strategy::Local,
        (true, false) => Strategy::ServerSide,
        (true, true) => Strategy::ServerSideWithWebhooks,
    }
}

fn is_role(kind: &GroupKind) -> bool {
    kind.is("rbac.authorization.k8s.io", "ClusterRole")
}

/// The condition for a rule that cannot be followed.
pub fn skipped(cause: &str) -> Notice {
    Notice::new(ConditionType::IgnoreDifferencesWarning, format!("a rule of `ignoreDifferences` is skipped: {cause}"))
}

/// The rules for one object.
#[derive(Debug, Default)]
pub struct ObjectRules<'a> {
    pointers: Vec<&'a str>,
    /// For the caller to run on [`Selection::remainder`].
    pub jq_expressions: Vec<&'a str>,
    managers: Vec<&'a str>,
    ignores_aggregated_rules: bool,
    compares_status: bool,
    is_secret: bool,
    pub known_types: Vec<KnownTypeField>,
    pub strategy: Strategy,
}

impl<'a> ObjectRules<'a> {
    fn add(&mut self, lists: [&'a Option<Vec<String>>; 3]) {
        for (all, more) in [&mut self.pointers, &mut self.jq_expressions, &mut self.managers].into_iter().zip(lists) {
            all.extend(more.iter().flatten().map(String::as_str));
        }
    }

    /// Changes with anything that could change a verdict. It is not stored.
    pub fn digest(&self) -> Digest {
        Digest::of(format!("{self:?}"))
    }

    pub fn ignores_nothing(&self) -> bool {
        let lists = [&self.pointers, &self.jq_expressions, &self.managers];
        lists.iter().all(|list| list.is_empty()) && !self.ignores_aggregated_rules
    }

    /// The ignored fields of one version of the object, but for those of the jq expressions.
    pub fn select<'v>(&self, object: &'v Value) -> Selection<'v> {
        let mut selection = Selection { object, fields: Fields::default(), is_secret: self.is_secret };
        self.pointers.iter().for_each(|pointer| selection.add(pointer));
        if self.ignores_aggregated_rules && object["aggregationRule"].is_object() {
            selection.add("/rules");
        }
        selection
    }

    /// Completes a selection.
    pub fn finish(&self, Selection { object, mut fields, .. }: Selection<'_>) -> Fields {
        diff::select_fields_of(&self.managers, object, &mut fields);
        fields
    }

    pub fn notices(&self, target: &Target) -> Vec<Notice> {
        let invalid = self.pointers.iter().filter(|pointer| !pointer.starts_with('/'));
        let describe = |pointer| skipped(&format!("the JSON pointer {pointer:?} does not begin with `/`"));
        let mut notices: Vec<_> = invalid.map(describe).collect();
        if self.compares_status && has_content(&target.manifest.to_value()["status"]) {
            let message = format!(
                "the `status` in the manifest of {} is neither applied nor compared, whatever \
                `ignoreResourceStatusField` in {SETTINGS_CONFIG_MAP} says; remove it from the manifest",
                target.key
            );
            notices.push(Notice::new(ConditionType::UnsupportedSettingWarning, message));
        }
        notices
    }
}

/// Generators leave a `status` of zeros in their manifests.
fn has_content(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields.values().any(has_content),
        Value::Array(list) => !list.is_empty(),
        scalar => !(scalar.is_null() || *scalar == 0 || *scalar == "" || *scalar == false),
    }
}

/// The ignored fields of one version of an object, while they are being found.
pub struct Selection<'a> {
    object: &'a Value,
    fields: Fields,
    is_secret: bool,
}

impl Selection<'_> {
    /// What is not ignored yet. A Secret's entries are shown under both names that a manifest may give them.
    pub fn remainder(&self) -> Value {
        let mut remainder = self.fields.removed_from(self.object);
        if let Some(secret) = remainder.as_object_mut().filter(|_| self.is_secret)
            && let Some(data) = secret.get("data").cloned()
        {
            secret.insert("stringData".to_owned(), data);
        }
        remainder
    }

    /// `pointer` is one into the remainder.
    pub fn add(&mut self, pointer: &str) {
        match pointer.strip_prefix("/stringData").filter(|_| self.is_secret) {
            Some(entry) => self.fields.add_pointer(&format!("/data{entry}"), self.object),
            None => self.fields.add_pointer(pointer, self.object),
        }
    }
}
