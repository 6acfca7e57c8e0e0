//! Memory with and without many objects of the watched kinds that no Application manages.

use anyhow::Result;
use headway_sandbox::files;
use serde_json::json;

use crate::Options;
use crate::figures::Figures;
use crate::stage::Stage;
use crate::usage::Usage;
use crate::workload::{DESTINATION, HOME, Tool};

const OBJECT_BYTES: usize = 10 << 10;

pub async fn measure(options: &Options, figures: &mut Figures) -> Result<()> {
    let mut stage = Stage::new(options).await?;
    let without = first_sync(&mut stage, "without").await?;
    let content = json!({"content": "x".repeat(OBJECT_BYTES)});
    let unrelated = (0..options.objects).map(|number| {
        let (kind, field) = [("ConfigMap", "data"), ("Secret", "stringData")][number % 2];
        let namespace = [DESTINATION, HOME][number / 2 % 2];
        let metadata = json!({"name": format!("unrelated-{number}"), "namespace": namespace});
        json!({"apiVersion": "v1", "kind": kind, "metadata": metadata, field: content})
    });
    stage.create_all(unrelated).await?;
    let watched = stage.usage_at_rest().await?;
    let listed = first_sync(&mut stage, "with").await?;

    let name = |what| format!("{} unrelated objects: {what}", options.objects);
    figures.add(&name("added as they are created"), "MiB", watched.resident_mib - without.resident_mib);
    figures.add(&name("added after a first list"), "MiB", listed.resident_mib - without.resident_mib);
    figures.add(&name("added at the peak"), "MiB", listed.peak_mib.max(watched.peak_mib) - without.peak_mib);
    Ok(())
}

/// A new process lists both kinds, and a new Application makes it search all the others too.
async fn first_sync(stage: &mut Stage, name: &str) -> Result<Usage> {
    stage.stop();
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": {"a": "b"}});
    stage.repo.commit(files![format!("apps/{name}/secret.yaml") => secret]).await?;
    let names = [name.to_owned()];
    let commit = stage.add_applications(&stage.repo, Tool::Plain, &names).await?;
    stage.start().await?;
    stage.until_settled(&names, &commit).await?;
    stage.usage_at_rest().await
}
