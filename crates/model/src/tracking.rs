//! The marks that say which Application an object belongs to.

use crate::names::{annotation, label};
use crate::{GroupKind, ObjectKey};

const MAX_LABEL_LENGTH: usize = 63;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum TrackingMethod {
    #[default]
    Annotation,
    Label,
    /// The annotation decides. The label is for other tools.
    AnnotationAndLabel,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tracking {
    pub method: TrackingMethod,
    pub label_key: String,
    /// Tells installations apart that share a cluster. Empty where it is not set.
    pub installation_id: String,
}

impl Default for Tracking {
    fn default() -> Self {
        Self {
            method: TrackingMethod::default(),
            label_key: label::INSTANCE.to_owned(),
            installation_id: String::new(),
        }
    }
}

/// The marks that an object carries, or should carry.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Marks {
    pub tracking_id: Option<String>,
    pub installation_id: Option<String>,
    pub label: Option<String>,
}

impl Marks {
    /// Argo CD marks a hook before it completes its `generateName`, so the id of such a hook lacks the name.
    #[must_use]
    pub fn completed(mut self, name: &str, has_annotation: impl Fn(&str) -> bool) -> Self {
        let is_a_hook = || has_annotation(annotation::HOOK) || has_annotation(annotation::HELM_HOOK);
        if let Some(id) = self.tracking_id.as_mut().filter(|id| id.ends_with('/') && is_a_hook()) {
            id.push_str(name);
        }
        self
    }
}

impl Tracking {
    pub fn uses_label(&self) -> bool {
        self.method != TrackingMethod::Annotation
    }

    pub fn uses_annotation(&self) -> bool {
        self.method != TrackingMethod::Label
    }

    /// The marks that claim an object for the Application `instance`.
    pub fn marks_for(&self, instance: &str, key: &ObjectKey, destination_namespace: &str) -> Marks {
        let namespace = if key.namespace.is_empty() { destination_namespace } else { &key.namespace };
        let GroupKind { group, kind } = &key.kind;
        let label = match self.method {
            TrackingMethod::Annotation => None,
            // Never cut: two Applications could then share a label, and prune each other's objects.
            TrackingMethod::Label => Some(instance),
            TrackingMethod::AnnotationAndLabel => Some(as_label_value(instance)),
        };
        Marks {
            tracking_id: self.uses_annotation().then(|| format!("{instance}:{group}/{kind}:{namespace}/{}", key.name)),
            installation_id: Some(self.installation_id.clone()).filter(|id| self.uses_annotation() && !id.is_empty()),
            label: label.map(str::to_owned),
        }
    }

    /// The marks in an object's `metadata`.
    pub fn marks_in(&self, metadata: &serde_json::Value) -> Marks {
        let read = |map: &str, key: &str| metadata[map][key].as_str().map(str::to_owned);
        let marks = Marks {
            tracking_id: read("annotations", annotation::TRACKING_ID),
            installation_id: read("annotations", annotation::INSTALLATION_ID),
            label: read("labels", &self.label_key),
        };
        marks.completed(metadata["name"].as_str().unwrap_or_default(), |key| metadata["annotations"][key].is_string())
    }

    /// The Application that these marks assign the object to.
    ///
    /// Operators copy annotations to the objects that they derive, so an id that describes another object
    /// assigns nothing.
    pub fn owner<'a>(&self, key: &ObjectKey, marks: &'a Marks) -> Option<&'a str> {
        if !self.uses_annotation() {
            return marks.label.as_deref().filter(|instance| !instance.is_empty());
        }
        if marks.installation_id.as_deref().unwrap_or_default() != self.installation_id {
            return None;
        }
        let (instance, rest) = marks.tracking_id.as_deref()?.split_once(':')?;
        let (kind, place) = rest.split_once(':')?;
        let ((group, kind), (namespace, name)) = (kind.split_once('/')?, place.split_once('/')?);
        let describes_it =
            key.kind.is(group, kind) && key.name == name && (key.namespace.is_empty() || key.namespace == namespace);
        describes_it.then_some(instance)
    }
}

fn as_label_value(instance: &str) -> &str {
    let cut = instance.get(..MAX_LABEL_LENGTH).unwrap_or(instance);
    cut.trim_end_matches(|character: char| !character.is_ascii_alphanumeric())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tracking(method: TrackingMethod, installation_id: &str) -> Tracking {
        Tracking { method, installation_id: installation_id.to_owned(), ..Tracking::default() }
    }

    fn config_map(namespace: &str, name: &str) -> ObjectKey {
        ObjectKey::new(GroupKind::new("", "ConfigMap"), namespace, name)
    }

    #[test]
    fn every_method_reads_back_its_own_marks() {
        let role = ObjectKey::new(GroupKind::new("rbac.authorization.k8s.io", "ClusterRole"), "", "system:web");
        for method in [TrackingMethod::Annotation, TrackingMethod::Label, TrackingMethod::AnnotationAndLabel] {
            for key in [config_map("shop", "a"), role.clone()] {
                let tracking = tracking(method, "east");
                assert_eq!(tracking.owner(&key, &tracking.marks_for("web", &key, "shop")), Some("web"), "{method:?}");
            }
        }
        let id = Tracking::default().marks_for("web", &role, "shop").tracking_id;
        assert_eq!(id.unwrap(), "web:rbac.authorization.k8s.io/ClusterRole:shop/system:web");
    }

    #[test]
    fn a_copied_id_or_another_installations_assigns_nothing() {
        let (ours, theirs) = (Tracking::default(), tracking(TrackingMethod::Annotation, "west"));
        let key = config_map("shop", "a");
        let marks = ours.marks_for("web", &key, "shop");
        assert_eq!(ours.owner(&config_map("shop", "copy"), &marks), None);
        assert_eq!(ours.owner(&config_map("other", "a"), &marks), None);
        assert_eq!(theirs.owner(&key, &marks), None);
        assert_eq!(ours.owner(&key, &theirs.marks_for("web", &key, "shop")), None);
    }

    #[test]
    fn an_informational_label_is_cut_to_a_valid_value() {
        let name = format!("{}-.tail", "a".repeat(61));
        let marks = tracking(TrackingMethod::AnnotationAndLabel, "").marks_for(&name, &config_map("shop", "a"), "");
        assert_eq!(marks.label.unwrap(), "a".repeat(61));
    }
}
