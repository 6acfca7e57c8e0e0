//! A first sync through a proxy that answers some writes with 429.

use std::time::Instant;

use anyhow::Result;
use headway_sandbox::faults::{Fault, FaultProxy};

use crate::figures::Figures;
use crate::stage::Stage;
use crate::{Options, workload};

const CHANCE: f64 = 0.02;

pub async fn measure(options: &Options, figures: &mut Figures) -> Result<()> {
    let (mut stage, names) = (Stage::new(options).await?, workload::names("app", options.apps));
    let proxy = FaultProxy::start(&stage.sandbox.endpoint(), 1).await?;
    stage.launch.kubeconfig = stage.sandbox.folder().join("throttled.kubeconfig");
    proxy.write_kubeconfig(&stage.user, &stage.launch.kubeconfig)?;
    proxy.inject(&[(Fault::Throttle, CHANCE)]);
    let commit = stage.add_applications(&stage.repo, options.tool, &names).await?;
    let began = Instant::now();
    stage.start().await?;
    stage.until_settled(&names, &commit).await?;
    figures.add("Throttled: first sync", "s", began.elapsed().as_secs_f64());
    figures.add("Throttled: writes that got 429", "", proxy.injected().values().sum::<usize>() as f64);
    figures.add("Throttled: repeated before Retry-After", "", proxy.impatient_writes().len() as f64);
    Ok(())
}
