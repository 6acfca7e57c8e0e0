//! Finds the operation that a method stands for.

use headway_protocol::Method;

use crate::api::{Code, Operation, Result};
use crate::metrics::calls;
use crate::rest::table::OPERATIONS;

/// None for a method that is not served. One that Argo CD has renamed keeps its route, and is found by that.
pub fn operation_of(method: &Method) -> Option<&'static Operation> {
    let (id, route) = (method.operation_id(), method.rest.as_ref().map(|rest| (rest.verb, rest.path)));
    let named = OPERATIONS.iter().find(|operation| operation.id == id);
    let operation = named.or_else(|| OPERATIONS.iter().find(|operation| operation.route.split_once(' ') == route))?;
    (method.streams_replies == operation.is_stream).then_some(operation)
}

pub(super) fn find(path: &str) -> Result<(&'static Method, &'static Operation)> {
    let unknown = || Code::Unimplemented.error(format!("unknown method {path:.200}"));
    let method = headway_protocol::method(path).ok_or_else(unknown)?;
    let Some(operation) = operation_of(method) else {
        calls::count_unserved(method);
        return Err(Code::Unimplemented.error(format!("Headway does not implement {}/{}", method.service, method.name)));
    };
    Ok((method, operation))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use headway_protocol::methods;

    use super::*;

    #[test]
    fn the_manual_lists_the_methods_that_are_not_served() {
        let page = include_str!("../../../../docs/grpc.md");
        let rows = page.split_once("## Not served").unwrap().1.lines().filter_map(|line| line.strip_prefix("| `"));
        let mut listed = BTreeSet::new();
        for row in rows {
            let (service, rest) = row.split_once("` | ").unwrap();
            let names = rest.split(" | ").next().unwrap().split(", ");
            listed.extend(names.map(|name| format!("/{service}/{}", name.trim_matches('`'))));
        }
        let unserved = methods().iter().filter(|method| operation_of(method).is_none());
        assert_eq!(unserved.map(|method| method.path.clone()).collect::<BTreeSet<_>>(), listed);
        assert!(page.contains(&format!("{} of the {} methods", methods().len() - listed.len(), methods().len())));
    }

    #[test]
    fn every_operation_of_argo_cd_is_some_method() {
        let reached: BTreeSet<_> = methods().iter().filter_map(operation_of).map(|operation| operation.id).collect();
        let others = OPERATIONS.iter().filter(|it| !it.route.contains("/api/headway/") && !reached.contains(it.id));
        // A second route of `PodLogs`.
        assert_eq!(others.map(|operation| operation.id).collect::<Vec<_>>(), ["ApplicationService_PodLogs2"]);
    }

    #[test]
    fn an_old_name_is_found_by_its_route() {
        let (_, operation) = find("/repository.RepositoryService/Create").unwrap();
        assert_eq!(operation.id, "RepositoryService_CreateRepository");
    }
}
