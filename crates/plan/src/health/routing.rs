//! Gateways and routes, which have a list of conditions for each listener, parent or router.

use headway_model::application::HealthCode::{Degraded, Healthy, Progressing};
use serde_json::Value;

use super::conditions::{Rule, current, first, unreported};
use super::{Health, healthy, items, text};

const GATEWAY_API: &[Rule] = &[
    ("Accepted", "False", Degraded),
    ("ResolvedRefs", "False", Degraded),
    ("Programmed", "False", Progressing),
    ("Programmed", "Unknown", Progressing),
    ("Accepted", "Unknown", Progressing),
];

pub(super) fn gateway(gateway: &Value) -> Health {
    let status = &gateway["status"];
    let listeners = items(&status["listeners"]).iter();
    let listeners = listeners.filter_map(|it| Some(about("Listener", &it["name"], gateway_part(gateway, it)?)));
    let own = gateway_part(gateway, status).unwrap_or_else(unreported);
    worst(listeners.chain([own]))
}

/// A parent that the route has left may stay in the status, at the generation that it last saw.
pub(super) fn gateway_route(route: &Value) -> Health {
    let parents = items(&route["status"]["parents"]).iter();
    worst(parents.filter_map(|it| Some(about("Parent", &it["parentRef"]["name"], gateway_part(route, it)?))))
}

pub(super) fn openshift_route(route: &Value) -> Health {
    let rules = [("Admitted", "False", Degraded), ("Admitted", "True", Healthy)];
    let routers = items(&route["status"]["ingress"]).iter();
    worst(routers.map(|it| about("Router", &it["routerName"], first(route, it, &rules).unwrap_or_else(unreported))))
}

/// None if it says nothing about this spec.
fn gateway_part(object: &Value, part: &Value) -> Option<Health> {
    current(object, part).next()?;
    Some(first(object, part, GATEWAY_API).unwrap_or_else(healthy))
}

fn about(role: &str, name: &Value, health: Health) -> Health {
    match health.code {
        Healthy => health,
        code => Health { code, message: format!("{role} {}: {}", text(name), health.message) },
    }
}

/// Of equals, the last.
fn worst(parts: impl Iterator<Item = Health>) -> Health {
    parts.max_by(|a, b| a.code.cmp(&b.code)).unwrap_or_else(unreported)
}
