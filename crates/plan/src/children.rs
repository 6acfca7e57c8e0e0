//! The health of a child Application, whose own status may be about inputs that it has left behind.

use headway_model::application::{Application, HealthCode};
use headway_model::settings::Settings;

use crate::done::{NotDone, Standing};
use crate::health::Health;
use crate::live::Facts;
use crate::sync;

/// Progressing, where the verdict of a child's health check cannot be trusted yet.
///
/// `standing` is None for a child that this installation does not reconcile.
pub fn correction(
    parent: &Application,
    child: &Facts,
    standing: Option<&Standing>,
    settings: &Settings,
) -> Option<Health> {
    let checked = child.health.as_ref().filter(|_| child.deletion.is_none())?;
    let health = parent.status.as_ref().and_then(|status| status.health.as_ref()?.status.as_ref());
    // Each commit to a repository has its Applications catch up for a moment, which must not stir a parent at rest.
    let is_watchful = sync::is_active(parent) || health == Some(&HealthCode::Progressing);
    let reason = match standing {
        _ if child.is_uncompared => NotDone::NotCompared,
        None => return None,
        Some(standing) if standing.app.metadata.resource_version.as_deref() != child.resource_version.as_deref() => {
            is_watchful.then_some(NotDone::NotCompared)?
        }
        Some(standing) => match standing.check(settings).err()? {
            NotDone::NotCompared if !is_watchful => return None,
            NotDone::Unhealthy(..) | NotDone::Frozen | NotDone::BeingDeleted => return None,
            NotDone::SyncFailed(_) | NotDone::CannotCompare(_) if checked.code == HealthCode::Degraded => return None,
            reason => reason,
        },
    };
    Some(Health { code: HealthCode::Progressing, message: format!("it {reason}") })
}
