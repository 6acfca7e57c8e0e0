//! What a set may do to its Applications.

use headway_model::application_set::{ApplicationSet, ApplicationsSync};
use headway_model::names::PARAMETERS_CONFIG_MAP;
use headway_model::settings::Parameters;

const POLICY: &str = "applicationsetcontroller.policy";
const OVERRIDE: &str = "applicationsetcontroller.enable.policy.override";

/// Every policy may create.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Policy {
    pub may_update: bool,
    pub may_delete: bool,
}

impl Policy {
    pub fn of(set: &ApplicationSet, parameters: &Parameters) -> Result<Self, String> {
        let installed = parameters.text(POLICY).map(|text| ApplicationsSync::from(text.to_owned()));
        let may_override = parameters.flag(OVERRIDE).unwrap_or(installed.is_none());
        let own = set.spec.sync_policy.as_ref().and_then(|policy| policy.applications_sync.clone());
        let own = own.filter(|_| may_override);
        let place = match own {
            Some(_) => "`syncPolicy.applicationsSync`".to_owned(),
            None => format!("`{POLICY}` in {PARAMETERS_CONFIG_MAP}"),
        };
        let (may_update, may_delete) = match own.or(installed).unwrap_or(ApplicationsSync::Sync) {
            ApplicationsSync::Sync => (true, true),
            ApplicationsSync::CreateOnly => (false, false),
            ApplicationsSync::CreateUpdate => (true, false),
            ApplicationsSync::CreateDelete => (false, true),
            ApplicationsSync::Other(text) => {
                return Err(format!("{place} is {text:?}; use sync, create-only, create-update or create-delete"));
            }
        };
        Ok(Self { may_update, may_delete })
    }
}
