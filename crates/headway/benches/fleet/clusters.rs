//! The same Applications on one cluster, and on one cluster each. Every cluster is the one API server at another port.

use std::time::Duration;

use anyhow::Result;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use headway_model::names::label;
use headway_sandbox::Relay;
use serde_json::{Value, json};

use crate::Options;
use crate::figures::Figures;
use crate::stage::{self, Stage};
use crate::workload::{self, HOME};

const REST: Duration = Duration::from_secs(30);

pub async fn measure(options: &Options, figures: &mut Figures) -> Result<()> {
    let (one, many) = (costs(options, 1).await?, costs(options, options.clusters + 1).await?);
    let rows = [
        ("memory at rest", "MiB"),
        ("share of a core at rest", "%"),
        ("requests a minute at rest", ""),
        ("open connections", ""),
        ("CPU to connect", "ms"),
    ];
    for ((name, unit), (one, many)) in rows.into_iter().zip(one.into_iter().zip(many)) {
        figures.add(&format!("Each cluster: {name}"), unit, (many - one) / options.clusters as f64);
    }
    Ok(())
}

async fn costs(options: &Options, clusters: usize) -> Result<[f64; 5]> {
    let (mut stage, names) = (Stage::new(options).await?, workload::names("app", options.clusters + 1));
    let (endpoint, mut relays) = (stage.sandbox.endpoint(), Vec::new());
    let kubeconfig: Value = serde_json::from_slice(&std::fs::read(stage.user.kubeconfig())?)?;
    let trust = json!({"caData": BASE64_STANDARD.encode(std::fs::read(&endpoint.authority)?)});
    let config = json!({"bearerToken": kubeconfig["users"][0]["user"]["token"], "tlsClientConfig": trust}).to_string();
    for name in workload::names("cluster", clusters) {
        let relay = Relay::start(endpoint.address).await?;
        let metadata = json!({"name": name, "namespace": HOME, "labels": {label::SECRET_TYPE: "cluster"}});
        let data = json!({"name": name, "server": format!("https://{}", relay.address()), "config": config});
        let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data});
        stage.objects().apply(&secret).await?;
        relays.push(relay);
    }
    let commit = stage::release(&stage.repo, options.tool, &names, "first").await?;
    let applications = names.iter().zip(relays.iter().cycle()).map(|(name, relay)| {
        let mut application = workload::application(name, stage.repo.url());
        application["spec"]["destination"]["server"] = format!("https://{}", relay.address()).into();
        application
    });
    stage.create_all(applications).await?;
    stage.start().await?;
    stage.until_settled(&names, &commit).await?;

    // Connections that have done their work take this long to close.
    tokio::time::sleep(4 * REST).await;
    let (before, mark) = (stage.usage()?, stage.user.mark());
    tokio::time::sleep(REST).await;
    let after = stage.usage()?;
    Ok([
        after.resident_mib,
        100.0 * (after.cpu_seconds - before.cpu_seconds) / REST.as_secs_f64(),
        60.0 * stage.requests_since(mark)?.len() as f64 / REST.as_secs_f64(),
        relays.iter().map(Relay::open_connections).sum::<usize>() as f64,
        1000.0 * before.cpu_seconds,
    ])
}
