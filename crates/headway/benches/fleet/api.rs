//! What the API's list of the fleet costs, and streams that nobody reads.

use std::time::Instant;

use anyhow::{Context, Result};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::figures::{Figures, median};
use crate::stage::Stage;
use crate::workload::HOME;

/// What a list of Applications shows of each.
const FIELDS: &str = "metadata.name,metadata.namespace,metadata.annotations,metadata.labels,\
    metadata.creationTimestamp,metadata.deletionTimestamp,spec,operation.sync,status.sync.status,status.sync.revision,\
    status.health,status.operationState.phase,status.operationState.finishedAt,status.operationState.operation.sync,\
    status.summary,status.resources";
const LISTS: usize = 15;
const READERS: usize = 20;
const CHANGES: usize = 1000;

pub async fn measure(stage: &Stage, application: &str, figures: &mut Figures) -> Result<()> {
    let secret = stage.objects().get("Secret", HOME, "argocd-initial-admin-secret").await?.unwrap_or_default();
    let password = BASE64_STANDARD.decode(secret["data"]["password"].as_str().context("admin has no password")?)?;
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?;
    let root = format!("http://{}/api/v1", stage.product()?.address);
    let login = json!({"username": "admin", "password": String::from_utf8(password)?});
    let session: Value = client.post(format!("{root}/session")).json(&login).send().await?.json().await?;
    let token = session["token"].as_str().context("admin cannot log in")?;
    let get = async |path: &str| {
        let request = client.get(format!("{root}/{path}")).bearer_auth(token).header("Accept-Encoding", "identity");
        request.send().await?.error_for_status()
    };

    let list = format!("applications?fields=items.{}", FIELDS.replace(',', ",items."));
    let (mut times, mut bytes) = (Vec::new(), 0);
    for _ in 0..LISTS {
        let began = Instant::now();
        bytes = get(&list).await?.bytes().await?.len();
        times.push(1000.0 * began.elapsed().as_secs_f64());
    }
    figures.add("API: a list of all", "ms", median(&times).context("no list was made")?);
    figures.add("API: the size of that list", "KiB", (bytes >> 10) as f64);

    let (before, mut unread) = (stage.usage_at_rest().await?, Vec::new());
    for _ in 0..READERS {
        unread.push(get("stream/applications").await?);
    }
    for number in 0..CHANGES {
        let patch = json!({"metadata": {"annotations": {"note": format!("{number}{}", "x".repeat(4000))}}});
        stage.objects().patch("Application", HOME, application, &patch).await?;
    }
    let growth = stage.usage_at_rest().await?.resident_mib - before.resident_mib;
    figures.add(&format!("API: {} unread streams over {CHANGES} changes", unread.len()), "MiB", growth);
    Ok(())
}
