//! `/api/badge`: how an Application or a project stands, as a picture for a README. It needs no login, so it says
//! nothing unless `statusbadge.enabled` is set.

use std::fmt::Write as _;
use std::sync::Arc;

use axum::extract::State;
use axum::http::{Uri, header};
use axum::response::IntoResponse;
use headway_controller::Handle;
use headway_model::application::{Application, HealthCode, SyncCode};

use crate::api::Api;

const GREEN: &str = "#1a7f4b";
const BLUE: &str = "#1f6fc5";
const AMBER: &str = "#9a6700";
const RED: &str = "#c0362c";
const VIOLET: &str = "#7250b8";
const GREY: &str = "#667080";
const DARK: &str = "#343b46";
/// In pixels, of a monospaced font at 11.
const CHARACTER_WIDTH: usize = 7;
const PADDING: usize = 7;
const SHORT_REVISION: usize = 7;
const LONGEST_REVISION: usize = 80;

type Segment = (String, &'static str);

pub(crate) async fn badge(State(api): State<Arc<Api>>, uri: Uri) -> impl IntoResponse {
    let controller = &api.controller;
    let query: Vec<_> = url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()).into_owned().collect();
    let segments = match controller.settings().application_api.shows_badges {
        true => segments(controller, &query),
        false => standing(&HealthCode::Unknown, &SyncCode::Unknown),
    };
    let headers = [
        (header::CONTENT_TYPE, "image/svg+xml"),
        (header::CACHE_CONTROL, "private, no-store"),
        (header::ACCESS_CONTROL_ALLOW_ORIGIN, "*"),
        (header::CONTENT_SECURITY_POLICY, "default-src 'none'"),
    ];
    (headers, draw(&segments))
}

fn segments(controller: &Handle, query: &[(String, String)]) -> Vec<Segment> {
    let values = |name: &'static str| query.iter().filter(move |(key, _)| key == name).map(|(_, value)| value.as_str());
    let is_set = |name| values(name).any(|value| value.eq_ignore_ascii_case("true"));
    let namespace = values("namespace").next().unwrap_or(controller.namespace());
    let Some(name) = values("name").next() else {
        let is_meant =
            |app: &Application| app.namespace() == namespace && values("project").any(|it| it == app.spec.project());
        let all: Vec<_> =
            controller.applications().items.iter().filter(|app| is_meant(app)).map(|app| codes(app)).collect();
        let is_synced = all.iter().all(|(_, sync)| *sync == SyncCode::Synced);
        return match all.iter().map(|(health, _)| health).max() {
            Some(worst) => standing(worst, if is_synced { &SyncCode::Synced } else { &SyncCode::OutOfSync }),
            None => standing(&HealthCode::Unknown, &SyncCode::Unknown),
        };
    };
    let Some(app) = controller.application(namespace, name) else { return vec![("Not Found".to_owned(), GREY)] };
    let (health, sync) = codes(&app);
    let deployed = app.operation_state().and_then(|state| state.sync_result.as_ref()?.revisions().first());
    let revision = deployed.filter(|_| is_set("revision")).map(|revision| {
        let is_a_commit = revision.len() >= 40 && revision.bytes().all(|byte| byte.is_ascii_hexdigit());
        let length = if is_a_commit && !is_set("keepFullRevision") { SHORT_REVISION } else { LONGEST_REVISION };
        (revision.chars().take(length).collect(), DARK)
    });
    let name = is_set("showAppName").then(|| (app.name().to_owned(), DARK));
    name.into_iter().chain(standing(&health, &sync)).chain(revision).collect()
}

fn codes(app: &Application) -> (HealthCode, SyncCode) {
    let status = app.status.as_deref();
    let health = status.and_then(|status| status.health.as_ref()?.status.clone());
    let sync = status.and_then(|status| Some(status.sync.as_ref()?.status.clone()));
    (health.unwrap_or(HealthCode::Unknown), sync.unwrap_or(SyncCode::Unknown))
}

fn standing(health: &HealthCode, sync: &SyncCode) -> Vec<Segment> {
    let health_colour = match health {
        HealthCode::Healthy => GREEN,
        HealthCode::Progressing => BLUE,
        HealthCode::Suspended => VIOLET,
        HealthCode::Missing => AMBER,
        HealthCode::Degraded => RED,
        _ => GREY,
    };
    let sync_colour = match sync {
        SyncCode::Synced => GREEN,
        SyncCode::OutOfSync => AMBER,
        _ => GREY,
    };
    vec![(health.to_string(), health_colour), (sync.to_string(), sync_colour)]
}

fn draw(segments: &[Segment]) -> String {
    let (mut left, mut shapes) = (0, String::new());
    for (text, colour) in segments {
        let width = text.chars().count() * CHARACTER_WIDTH + 2 * PADDING;
        let (middle, text) = (left + width / 2, escaped(text));
        let _infallible = write!(
            shapes,
            r##"<rect x="{left}" width="{width}" height="20" rx="3" fill="{colour}"/><text x="{middle}" y="14" fill="#fff">{text}</text>"##
        );
        left += width + 1;
    }
    let label = escaped(&segments.iter().map(|(text, _)| text.as_str()).collect::<Vec<_>>().join(", "));
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{left}" height="20" role="img" aria-label="{label}" font-family="monospace" font-size="11" text-anchor="middle">{shapes}</svg>"#
    )
}

fn escaped(text: &str) -> String {
    let escape = |character: char| match character {
        '<' | '>' | '&' | '"' | '\'' => format!("&#{};", u32::from(character)),
        _ => character.to_string(),
    };
    text.chars().filter(|character| !character.is_control()).map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_cannot_add_markup() {
        let picture = draw(&standing(&HealthCode::Other("\"><b>".to_owned()), &SyncCode::Synced));
        assert!(picture.contains(">&#34;&#62;&#60;b&#62;</text>") && !picture.contains("<b>"), "{picture}");
    }
}
