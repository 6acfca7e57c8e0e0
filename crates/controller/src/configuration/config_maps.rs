//! `argocd-cm`, `argocd-cmd-params-cm`, and the ConfigMaps that say which servers to trust.

use std::collections::BTreeMap;
use std::sync::Arc;

use headway_cluster::Update;
use headway_model::names::{
    GPG_KEYS_CONFIG_MAP, KNOWN_HOSTS_CONFIG_MAP, PARAMETERS_CONFIG_MAP, SETTINGS_CONFIG_MAP,
    TLS_CERTIFICATES_CONFIG_MAP,
};
use headway_model::settings::{Parameters, Settings};
use headway_model::signatures::Keyring;
use k8s_openapi::api::core::v1::ConfigMap;

use super::edit_repositories;
use crate::context::Context;
use crate::readiness::Input;

type Data = BTreeMap<String, String>;

pub(super) async fn follow(context: &Context) {
    tokio::join!(
        follow_one(context, SETTINGS_CONFIG_MAP, Input::Settings, |data| put_in_force(
            context,
            Settings::from_config_map(data)
        )),
        follow_one(context, PARAMETERS_CONFIG_MAP, Input::Parameters, |data| {
            let parameters = Parameters::new(data.clone());
            name_what_has_no_effect(&parameters, &context.configuration.read().settings.parameters);
            context.renderer.set_parameters(&parameters);
            Arc::make_mut(&mut context.configuration.write().settings).parameters = parameters;
            context.configuration.read().parameter_changes.send_replace(());
            context.wake_where(|_| true);
        }),
        follow_one(context, KNOWN_HOSTS_CONFIG_MAP, Input::KnownHosts, |data| {
            edit_repositories(context, |repositories| repositories.set_known_hosts(data));
        }),
        follow_one(context, TLS_CERTIFICATES_CONFIG_MAP, Input::Certificates, |data| {
            edit_repositories(context, |repositories| repositories.set_ca_certificates(data));
        }),
        follow_one(context, GPG_KEYS_CONFIG_MAP, Input::GpgKeys, |data| {
            edit_repositories(context, |repositories| repositories.keyring = Keyring::new(data));
        }),
    );
}

/// A ConfigMap that does not exist counts as empty.
async fn follow_one(context: &Context, name: &str, input: Input, changed: impl Fn(&Data)) {
    let path = context.core_path("configmaps").query("fieldSelector", &format!("metadata.name={name}"));
    let mut in_force = Data::new();
    changed(&in_force);
    context
        .relister_of(input)
        .follow(context.cluster.api(), &path, |update: Update<ConfigMap>| {
            context.records.config_maps.note(&update);
            context.readiness.follow(input, &update);
            let data = match update {
                Update::Put { object, .. } => object.data.unwrap_or_default(),
                // The defaults could claim another installation's objects, or kinds that were excluded.
                Update::Removed { .. } if input == Input::Settings => {
                    return tracing::error!("{name} was deleted; its settings stay in force until a restart");
                }
                Update::Removed { .. } => Data::new(),
                _ => return,
            };
            if data != in_force {
                changed(&data);
                in_force = data;
            }
        })
        .await;
}

/// Leaves out what was said of those `before`.
fn name_what_has_no_effect(parameters: &Parameters, before: &Parameters) {
    let new = |list: fn(&Parameters) -> Vec<&str>| {
        let (mut keys, said) = (list(parameters), list(before));
        keys.retain(|key| !said.contains(key));
        Some(keys.join(", ")).filter(|keys| !keys.is_empty())
    };
    if let Some(keys) = new(Parameters::meaningless_keys) {
        tracing::info!(
            keys,
            "these keys of {PARAMETERS_CONFIG_MAP} have no meaning here, and Headway needs none of them"
        );
    }
    if let Some(keys) = new(Parameters::unsupported_keys) {
        tracing::warn!(keys, "these keys of {PARAMETERS_CONFIG_MAP} are not supported, and have no effect");
    }
    if let Some(keys) = new(Parameters::invalid_keys) {
        tracing::error!(
            keys,
            "these keys of {PARAMETERS_CONFIG_MAP} cannot be read, so their defaults hold; correct them"
        );
    }
}

fn put_in_force(context: &Context, settings: Settings) {
    settings.invalid.iter().for_each(|invalid| tracing::error!("{invalid}"));
    if !settings.unsupported_keys.is_empty() {
        let keys = settings.unsupported_keys.join(", ");
        tracing::warn!(keys, "these keys of {SETTINGS_CONFIG_MAP} are not supported yet, and have no effect");
    }
    context.renderer.set_polling(settings.poll_interval, settings.poll_jitter);
    let mut configuration = context.configuration.write();
    let (namespace, parameters) = (context.namespace.clone(), configuration.settings.parameters.clone());
    let own_server = context.cluster.api().server();
    configuration.settings = Arc::new(Settings { namespace, own_server, parameters, ..settings });
    configuration.compile_projects();
    drop(configuration);
    context.wake_where(|_| true);
}
