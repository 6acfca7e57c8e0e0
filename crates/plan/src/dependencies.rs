//! `headway/depends-on`: an Application's automated syncs wait until those that it names are done.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use headway_model::application::{Application, ConditionType};
use headway_model::names::annotation;
use headway_model::settings::Settings;

use crate::done::{NotDone, Standing};
use crate::notice::Notice;
use crate::phrase::{Phrase, phrases};

const MAX_DEPENDENCIES: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unmet {
    #[error("{} forms a cycle: {}; remove one of these dependencies", annotation::DEPENDS_ON, .0.join(" -> "))]
    Cycle(Vec<String>),
    #[error(
        "{} of {dependant} names the Application {name}, which does not exist; create it, or correct the name",
        annotation::DEPENDS_ON
    )]
    Missing { dependant: String, name: String },
    #[error("{} leads to more than {MAX_DEPENDENCIES} Applications; name fewer", annotation::DEPENDS_ON)]
    TooMany,
    #[error("{}", Depending::On.say(&[name, reason]))]
    NotDone { name: String, reason: NotDone },
    /// The status of another namespace's Application is not for this one's readers.
    #[error("{}", Depending::On.say(&[.0, &"is not done"]))]
    NotDoneElsewhere(String),
}

phrases! {
    pub(crate) enum Depending {
        On = "the automated sync waits for the Application {}, which {}",
    }
}

impl Unmet {
    /// Whether it takes an edit to end.
    pub fn is_fault(&self) -> bool {
        matches!(self, Self::Cycle(_) | Self::Missing { .. } | Self::TooMany)
    }

    pub fn notice(&self) -> Notice {
        let kind = if self.is_fault() { ConditionType::DependencyError } else { ConditionType::DependencyWarning };
        Notice::new(kind, self.to_string())
    }
}

/// The instance names of the Applications that it names, as `name` or `namespace/name`.
pub fn named_by(app: &Application, settings: &Settings) -> Vec<String> {
    let names = app.annotation(annotation::DEPENDS_ON).into_iter().flat_map(|list| list.split(','));
    let instance = |name: &str| {
        let (namespace, name) = name.split_once('/').unwrap_or((app.namespace(), name));
        settings.instance(namespace, name)
    };
    names.map(str::trim).filter(|name| !name.is_empty()).take(MAX_DEPENDENCIES + 1).map(instance).collect()
}

/// What holds this Application. Dependencies of dependencies count too: otherwise one that a commit leaves alone
/// would let its dependant run beside what it depends on itself.
///
/// `standing` looks an Application up by its instance name.
pub fn check(
    app: &Arc<Application>,
    settings: &Settings,
    mut standing: impl FnMut(&str) -> Option<Standing>,
) -> Result<(), Unmet> {
    let itself = settings.instance_of(app);
    let mut seen = HashSet::new();
    let mut queue = VecDeque::from([(app.clone(), vec![itself.clone()])]);
    let mut wait = None;
    while let Some((dependant, path)) = queue.pop_front() {
        for name in named_by(&dependant, settings) {
            let path = || path.iter().chain([&name]).cloned().collect();
            if name == itself {
                return Err(Unmet::Cycle(path()));
            } else if !seen.insert(name.clone()) {
                continue;
            } else if seen.len() > MAX_DEPENDENCIES {
                return Err(Unmet::TooMany);
            }
            let Some(found) = standing(&name) else {
                return Err(Unmet::Missing { dependant: settings.instance_of(&dependant), name });
            };
            queue.push_back((found.app.clone(), path()));
            // The farthest is where the chain is held up.
            match found.check(settings) {
                Ok(()) => {}
                Err(reason) if found.app.namespace() == app.namespace() => wait = Some(Unmet::NotDone { name, reason }),
                Err(_) => wait = Some(Unmet::NotDoneElsewhere(name)),
            }
        }
    }
    wait.map_or(Ok(()), Err)
}
