//! Counts the calls of the API. Argo CD passes REST on to gRPC, so dashboards know them all by gRPC's names.

use std::time::Instant;

use headway_metrics::{API_CALLS, API_DURATIONS, LOGINS, Page};
use headway_protocol::Method;

use crate::api::{ARGO_CD_VERSION, Error, Operation, session};

pub(crate) fn count(operation: &Operation, failure: Option<&Error>, began: Instant) {
    let (service, method) = operation.id.split_once('_').unwrap_or((operation.id, ""));
    let package = match service.trim_end_matches("Service") {
        "Settings" => "cluster".to_owned(),
        topic => topic.to_lowercase(),
    };
    let kind = if operation.is_stream { "server_stream" } else { "unary" };
    let code = failure.map_or_else(|| "OK".to_owned(), |error| format!("{:?}", error.code));
    API_CALLS.count(&[kind, &format!("{package}.{service}"), method, &code]);
    API_DURATIONS.observe(&[operation.id], began.elapsed());
    if operation.id == session::CREATE {
        LOGINS.count(&[if failure.is_none() { "success" } else { "failure" }]);
    }
}

pub(crate) fn count_unserved(method: &Method) {
    let kind = match (method.streams_requests, method.streams_replies) {
        (true, _) => "client_stream",
        (_, true) => "server_stream",
        _ => "unary",
    };
    API_CALLS.count(&[kind, method.service, method.name, "Unimplemented"]);
}

pub(super) fn write(page: &mut Page<'_>, stands_by: bool) {
    if !stands_by {
        let version = format!("{ARGO_CD_VERSION}+headway.{}", env!("CARGO_PKG_VERSION"));
        page.gauge("argocd_info", "The version that the API reports.").sample(&[&[("version", version.as_str())]], 1.0);
        LOGINS.write(page);
    }
    API_CALLS.write(page);
    API_DURATIONS.write(page);
}
