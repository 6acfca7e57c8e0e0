//! The names of the services, triggers and templates of notifications.

use serde_json::{Value, json};

use super::{Call, Code, Empty, Operation, Result, Rule};

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::new(
            "NotificationService_ListServices",
            "GET /api/v1/notifications/services",
            Rule::LoggedIn,
            services,
        ),
        Operation::new(
            "NotificationService_ListTemplates",
            "GET /api/v1/notifications/templates",
            Rule::LoggedIn,
            templates,
        ),
        Operation::new(
            "NotificationService_ListTriggers",
            "GET /api/v1/notifications/triggers",
            Rule::LoggedIn,
            triggers,
        ),
    ]
}

async fn services(call: Call, _: Empty) -> Result<Value> {
    list(&call, "service")
}

async fn templates(call: Call, _: Empty) -> Result<Value> {
    list(&call, "template")
}

async fn triggers(call: Call, _: Empty) -> Result<Value> {
    list(&call, "trigger")
}

fn list(call: &Call, sort: &str) -> Result<Value> {
    let unread =
        || Code::Unavailable.error("argocd-notifications-cm has not been read yet; if this lasts, check the log");
    let config = call.api.controller.notification_config().ok_or_else(unread)?;
    let items: Vec<_> = config.names_of(sort).into_iter().map(|name| json!({"name": name})).collect();
    Ok(super::without_empty(json!({"items": items})))
}
