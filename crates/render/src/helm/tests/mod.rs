pub(crate) mod bench;
mod dependencies;
mod options;

use serde_json::{Value, json};

use self::bench::{Bench, chart, under};

/// With a chart in `web`.
async fn bench(template: &str) -> Bench {
    let bench = Bench::new(super::plan).await;
    bench.write(under("web", chart("web", "1.0.0", template)));
    bench
}

fn web(helm: Value) -> Value {
    json!({"path": "web", "helm": helm})
}

async fn value(bench: &Bench, helm: Value) -> String {
    bench.render(web(helm)).await[0]["data"]["value"].as_str().unwrap().to_owned()
}
