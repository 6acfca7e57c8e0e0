//! What the notifications' settings and subscriptions ask for in vain.

use headway_cluster::ApiError;
use headway_notify::{CONFIG_MAP, Config, SECRET};
use headway_plan::check::{Finding, Subject, Topic};
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use serde::de::DeserializeOwned;

use crate::configuration::secret_data;
use crate::context::Context;

pub(super) async fn judge(context: &Context, subscribers: Vec<headway_notify::Subject>) -> Vec<Finding> {
    let settings = Subject::new("ConfigMap", &context.namespace, CONFIG_MAP);
    let config = match read(context).await {
        Ok(config) => config,
        Err(error) => return vec![settings.finding(Topic::Unread, error.to_string())],
    };
    let mut findings: Vec<_> =
        config.problems.iter().map(|problem| settings.finding(Topic::Setting, problem.to_string())).collect();
    let projects = context.records.projects.items();
    for subscriber in subscribers.iter().filter(|_| config.is_in_use()) {
        let (subject, project) = match subscriber {
            headway_notify::Subject::Application(app) => (Subject::application(app), projects.get(app.spec.project())),
            headway_notify::Subject::Set(set) => (Subject::set(set), None),
        };
        let problems = config.subscriptions(subscriber, project.map(|project| &**project)).problems;
        findings.extend(problems.into_iter().map(|problem| subject.finding(Topic::Setting, problem)));
    }
    findings
}

async fn read(context: &Context) -> Result<Config, ApiError> {
    let data = get::<ConfigMap>(context, "configmaps", CONFIG_MAP).await?.data.unwrap_or_default();
    let secrets = secret_data(&get::<Secret>(context, "secrets", SECRET).await?);
    Ok(Config::parse(&data, &secrets))
}

/// One that does not exist counts as empty.
async fn get<T: DeserializeOwned + Default>(context: &Context, plural: &str, name: &str) -> Result<T, ApiError> {
    match context.cluster.api().get(&context.core_path(plural).join(name)).await {
        Err(error) if error.is_not_found() => Ok(T::default()),
        reply => reply?.json(),
    }
}
