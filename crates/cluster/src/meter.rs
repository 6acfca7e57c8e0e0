//! Counts the requests to a cluster, and the changes that its watches deliver.

use std::sync::Arc;
use std::time::{Duration, Instant};

use headway_metrics::{CLUSTER_EVENTS, CLUSTER_REQUESTS, without_credentials};
use headway_model::GroupKind;
use http::{Method, Response};

use crate::mirror::Change;
use crate::{ApiError, Path};

tokio::task_local! {
    static PAYER: Account;
}

struct Account(Arc<dyn Payer>);

/// A request, in the words of Argo CD's labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Charge<'a> {
    pub verb: &'static str,
    /// Such as `deployments`.
    pub resource: &'a str,
    pub namespace: &'a str,
    /// 0 where there was no answer.
    pub code: u16,
    pub is_dry_run: bool,
}

/// Keeps its own count of the requests that are made for it.
pub trait Payer: Send + Sync {
    /// False if it has no room for this one, which is then counted for the cluster.
    fn pay(&self, charge: &Charge<'_>) -> bool;
}

pub fn charged_to<F: Future>(payer: Arc<dyn Payer>, work: F) -> impl Future<Output = F::Output> {
    PAYER.scope(Account(payer), work)
}

/// How much of a cluster is held in memory.
#[derive(Clone, Copy, Debug)]
pub struct CacheSize {
    pub kinds: usize,
    pub objects: usize,
    pub age: Duration,
}

pub(crate) struct Meter {
    server: String,
    pub since: Instant,
}

impl Meter {
    pub fn new(server: &str) -> Self {
        Self { server: without_credentials(server), since: Instant::now() }
    }

    pub fn request<B>(&self, method: &Method, path: &Path, reply: &Result<Response<B>, ApiError>) {
        let charge = describe(method, path, reply.as_ref().map_or(0, |it| it.status().as_u16()));
        if !PAYER.try_with(|account| account.0.pay(&charge)).unwrap_or(false) {
            let (code, dry_run) = (charge.code.to_string(), charge.is_dry_run.to_string());
            CLUSTER_REQUESTS.count(&[&self.server, &code, charge.verb, charge.resource, &dry_run]);
        }
    }

    pub fn event(&self, kind: &GroupKind, change: &Change<'_>) {
        if matches!(change, Change::Put(_) | Change::Deleted(_)) {
            CLUSTER_EVENTS.count(&[&self.server, &kind.group, &kind.kind]);
        }
    }
}

fn describe<'a>(method: &Method, path: &'a Path, code: u16) -> Charge<'a> {
    let segments: Vec<&str> = path.without_query().split('/').skip(1).collect();
    let (namespace, rest): (&str, &[&str]) = match segments.as_slice() {
        ["api", _, rest @ ..] | ["apis", _, _, rest @ ..] => match rest {
            ["namespaces", namespace, within @ ..] if !within.is_empty() => (*namespace, within),
            _ => ("", rest),
        },
        _ => ("", &[][..]),
    };
    let verb = match method.as_str() {
        "POST" => "Create",
        "PUT" => "Update",
        "PATCH" => "Patch",
        "DELETE" => "Delete",
        _ if path.has_parameter("watch=true") => "Watch",
        _ if rest.len() == 1 => "List",
        _ => "Get",
    };
    Charge { verb, resource: rest.first().copied().unwrap_or_default(), namespace, code, is_dry_run: path.is_dry_run() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_is_described_without_the_name_of_its_object() {
        for (method, path, expected) in [
            (Method::GET, "/apis/apps/v1/deployments?limit=250", "List deployments  false"),
            (Method::GET, "/api/v1/namespaces/shop/pods?watch=true", "Watch pods shop false"),
            (Method::GET, "/api/v1/namespaces/shop/pods/web/log", "Get pods shop false"),
            (Method::PATCH, "/api/v1/namespaces/shop?dryRun=All", "Patch namespaces  true"),
            (Method::POST, "/apis/batch/v1/namespaces/shop/jobs", "Create jobs shop false"),
            (Method::GET, "/openapi/v3/apis/apps/v1", "Get   false"),
        ] {
            let path = Path::verbatim(path);
            let Charge { verb, resource, namespace, is_dry_run, .. } = describe(&method, &path, 200);
            assert_eq!(format!("{verb} {resource} {namespace} {is_dry_run}"), expected);
        }
    }
}
