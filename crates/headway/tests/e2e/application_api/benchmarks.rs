//! Measurements, which run only with `--ignored`. They print figures and judge no time.

use std::time::{Duration, Instant};

use futures::StreamExt;
use headway_model::names::annotation;
use headway_sandbox::files;
use serde_json::{Value, json};

use super::Apps;
use crate::manifests::{Edit, config_map, deployment, service};
use crate::waiting::{seconds, within};
use crate::world::{NEVER, World};

scenarios![lists_and_unread_streams_with_ten_thousand_applications];

/// What a list of Applications shows of each.
const FIELDS: &str = "metadata.name,metadata.namespace,metadata.annotations,metadata.labels,\
    metadata.creationTimestamp,metadata.deletionTimestamp,spec,operation.sync,status.sync.status,status.sync.revision,\
    status.health,status.operationState.phase,status.operationState.finishedAt,status.operationState.operation.sync,\
    status.summary,status.resources";
const LISTS: usize = 15;
const READERS: usize = 20;
const AT_ONCE: usize = 16;

async fn lists_and_unread_streams_with_ten_thousand_applications(w: &World) {
    let objects = [deployment("web", "web:1"), service("web"), config_map("web", "1")];
    w.commit(files!["web/a.yaml" => objects[0].clone(), "web/b.yaml" => objects[1].clone(), "web/c.yaml" => objects[2].clone()]).await;
    w.start_with(NEVER, &[]).await;
    w.add_app("web").await;
    // The copies have a real status, and are frozen so that they deploy nothing.
    let status = json!({"status": w.settle("web").await});
    let copy = |number: usize| {
        w.application(&number.to_string()).with(status.clone()).annotated(annotation::SKIP_RECONCILE, "true")
    };
    let api = Apps::admin(w).await;
    let fields: Vec<_> = FIELDS.split(',').map(|field| format!("items.{field}")).collect();
    let list = format!("applications?fields={}", fields.join(","));

    let mut medians = Vec::new();
    for numbers in [1..1000, 1000..10_000] {
        let count = numbers.end;
        let create = async |number| drop(w.create_as("benchmark", copy(number)).await);
        futures::stream::iter(numbers).for_each_concurrent(AT_ONCE, create).await;
        within(seconds(120), "all are listed", async || {
            api.names("applications?fields=items.metadata.name").await.len() == count
        })
        .await;
        let (mut times, mut bytes) = (Vec::<Duration>::new(), 0);
        for _ in 0..LISTS {
            let began = Instant::now();
            bytes = api.size_of(&list).await;
            times.push(began.elapsed());
        }
        times.sort();
        println!("{count} Applications, {bytes} bytes: {:?} fastest, {:?} median", times[0], times[LISTS / 2]);
        medians.push(times[LISTS / 2]);
    }
    println!("ratio of the medians: {:.1}", medians[1].div_duration_f64(medians[0]));

    let churn = async |round: usize| {
        let change = async |number: usize| {
            let note = format!("{round}{}", "x".repeat(4000));
            w.patch_app(&(1 + number % 100).to_string(), Value::Null.annotated("note", &format!("{number}{note}")))
                .await;
        };
        futures::stream::iter(0..1000).for_each_concurrent(AT_ONCE, change).await;
        w.resident_kib() >> 10
    };
    println!("no reader, after 1000 changes: {} MiB", churn(0).await);
    let mut unread = Vec::new();
    for _ in 0..READERS {
        unread.push(api.stream("stream/applications").await);
    }
    for round in 1..=4 {
        println!("{READERS} unread streams, after {round}000 more changes: {} MiB", churn(round).await);
    }
    assert_eq!(unread[0].next().await["type"], "ADDED");
}
