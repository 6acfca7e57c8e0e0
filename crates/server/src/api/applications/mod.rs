//! Argo CD's `ApplicationService`.

pub(crate) mod access;
mod consequences;
mod edit;
pub(crate) mod fields;
mod inspect;
mod logs;
mod objects;
mod read;
mod revisions;
pub(crate) mod selector;
mod sync;

use headway_controller::Trouble;

use super::{Code, Error, Operation, Rule};
use crate::auth::Resource;

pub(super) fn operations() -> Vec<Operation> {
    let may = |action| Rule::Policy(Resource::Applications, action);
    let may_read_logs = Rule::Policy(Resource::Logs, "get");
    macro_rules! table {
        ($($make:ident $id:literal $method:literal $path:literal, $rule:expr, $handler:path $(, $body:literal)?;)*) => {
            vec![$(
                Operation::$make(concat!("ApplicationService_", $id), concat!($method, " /api/v1/", $path), $rule, $handler)
                    $(.with_body($body))?
            ),*]
        };
    }
    table! {
        new "List" "GET" "applications", may("get"), read::list;
        new "Get" "GET" "applications/{name}", may("get"), read::get;
        streaming "Watch" "GET" "stream/applications", may("get"), read::watch;

        new "Create" "POST" "applications", may("create"), edit::create, "application";
        new "Update" "PUT" "applications/{application.metadata.name}", may("update"), edit::update, "application";
        new "UpdateSpec" "PUT" "applications/{name}/spec", may("update"), edit::update_spec, "spec";
        new "Patch" "PATCH" "applications/{name}", may("update"), edit::patch;
        new "Delete" "DELETE" "applications/{name}", may("delete"), edit::delete;

        new "Sync" "POST" "applications/{name}/sync", may("sync"), sync::sync;
        new "Rollback" "POST" "applications/{name}/rollback", may("sync"), sync::rollback;
        new "TerminateOperation" "DELETE" "applications/{name}/operation", may("sync"), sync::terminate;
        new "GetApplicationSyncWindows" "GET" "applications/{name}/syncwindows", may("get"), sync::windows;

        new "GetManifests" "GET" "applications/{name}/manifests", may("get"), inspect::manifests;
        new "GetManifestsWithFiles" "POST" "applications/manifestsWithFiles", may("get"), inspect::manifests_with_files;
        new "ManagedResources" "GET" "applications/{applicationName}/managed-resources", may("get"), inspect::managed;
        new "ServerSideDiff" "GET" "applications/{appName}/server-side-diff", may("get"), inspect::server_side_diff;
        new "ResourceTree" "GET" "applications/{applicationName}/resource-tree", may("get"), inspect::tree;
        streaming "WatchResourceTree" "GET" "stream/applications/{applicationName}/resource-tree", may("get"),
            inspect::watch_tree;
        new "ListResourceEvents" "GET" "applications/{name}/events", may("get"), inspect::events;
        new "RevisionMetadata" "GET" "applications/{name}/revisions/{revision}/metadata", may("get"), revisions::commit;
        new "RevisionChartDetails" "GET" "applications/{name}/revisions/{revision}/chartdetails", may("get"),
            revisions::chart;
        new "GetOCIMetadata" "GET" "applications/{name}/revisions/{revision}/ocimetadata", may("get"),
            revisions::artifact;

        new "GetResource" "GET" "applications/{name}/resource", may("get"), objects::get;
        new "PatchResource" "POST" "applications/{name}/resource", may("update"), objects::patch, "patch";
        new "DeleteResource" "DELETE" "applications/{name}/resource", may("delete"), objects::delete;
        new "ListResourceActions" "GET" "applications/{name}/resource/actions", may("get"), objects::actions;
        new "RunResourceAction" "POST" "applications/{name}/resource/actions", may("action"), objects::run, "action";
        new "RunResourceActionV2" "POST" "applications/{name}/resource/actions/v2", may("action"), objects::run;

        streaming "PodLogs" "GET" "applications/{name}/pods/{podName}/logs", may_read_logs, logs::logs;
        streaming "PodLogs2" "GET" "applications/{name}/logs", may_read_logs, logs::logs;
    }
}

/// Those that Argo CD does not have.
pub(super) fn own_operations() -> Vec<Operation> {
    let (route, rule) =
        ("GET /api/headway/v1/applications/{name}/consequences", Rule::Policy(Resource::Applications, "get"));
    vec![Operation::new("ConsequenceService_Get", route, rule, consequences::get)]
}

impl From<Trouble> for Error {
    fn from(trouble: Trouble) -> Self {
        match trouble {
            Trouble::Invalid(message) => Code::InvalidArgument.error(message),
            Trouble::Forbidden(message) => Code::PermissionDenied.error(message),
            Trouble::Unavailable(message) => Code::Unavailable.error(message),
            Trouble::Cluster(error) => error.into(),
        }
    }
}
