//! Makes one notification of the templates that a condition sends.

use headway_gotemplate::Template;
use serde_json::{Map, Value};

use crate::scene::Lack;
use crate::service::Notification;
use crate::{CONFIG_MAP, Config, Destination, Question, Scene, Unanswered};

#[derive(Debug, PartialEq, Eq)]
pub enum Uncomposed {
    /// Its answer must be added to the scene's facts first.
    Lacks(Question),
    Failed(Unanswered),
}

impl Config {
    pub fn compose(&self, templates: &[String], to: &Destination, scene: &Scene) -> Result<Notification, Uncomposed> {
        let service = self.services.get(&to.service).ok_or_else(|| self.lacks("service", &to.service))?;
        let render = |scene: &Scene| {
            self.expand(templates, to, scene, |template, expand| {
                Notification::render(template, &service.kind, &to.service, expand)
            })
        };
        render(scene).or_else(|failure| match failure {
            // Argo CD's catalog pastes the status's messages into JSON, just when there is bad news to tell.
            Uncomposed::Failed(Unanswered { may_pass: false, .. }) => {
                render(&Scene { subject: scene.subject.with_plain_messages(), ..scene.clone() })
            }
            other => Err(other),
        })
    }

    /// The templates with every field expanded, whichever service would read it.
    pub fn preview(&self, templates: &[String], to: &Destination, scene: &Scene) -> Result<Value, Uncomposed> {
        self.expand(templates, to, scene, |template, expand| {
            let mut template = template.clone();
            for (path, text) in crate::config::strings_in(&mut template) {
                *text = self.mask(&expand(text).map_err(|error| format!("`{path}`: {error}"))?);
            }
            Ok(template)
        })
    }

    fn expand<T>(
        &self,
        templates: &[String],
        to: &Destination,
        scene: &Scene,
        read: impl FnOnce(&Value, &mut dyn FnMut(&str) -> Result<String, String>) -> Result<T, String>,
    ) -> Result<T, Uncomposed> {
        let mut merged = Map::new();
        for name in templates {
            overlay(&mut merged, self.templates.get(name).ok_or_else(|| self.lacks("template", name))?);
        }
        let ((data, witness), options, name) =
            (scene.data(self, Some(to)), scene.options(scene.now), templates.join(","));
        let result = read(&merged.into(), &mut |text| {
            Template::parse(&name, text).and_then(|it| it.render(&data, &options)).map_err(|error| error.to_string())
        });
        match witness.lack.take() {
            Some(Lack::Unasked(question)) => Err(Uncomposed::Lacks(question)),
            Some(Lack::Outage(cause)) => Err(self.failed(&cause, true)),
            None => result.map_err(|cause| self.failed(&cause, false)),
        }
    }

    fn lacks(&self, sort: &str, name: &str) -> Uncomposed {
        self.failed(&format!("{CONFIG_MAP} lacks the {sort} {name}, or has a fault in it"), false)
    }

    fn failed(&self, cause: &str, may_pass: bool) -> Uncomposed {
        Uncomposed::Failed(Unanswered { message: self.mask(cause), may_pass })
    }
}

/// A later template replaces `message`, the fields of a service's section, and each webhook as a whole.
fn overlay(merged: &mut Map<String, Value>, template: &Value) {
    for (name, value) in template.as_object().into_iter().flatten().filter(|(_, it)| !it.is_null() && **it != "") {
        match (merged.get_mut(name), value) {
            (Some(Value::Object(section)), Value::Object(fields)) => section.extend(fields.clone()),
            _ => _ = merged.insert(name.clone(), value.clone()),
        }
    }
}
