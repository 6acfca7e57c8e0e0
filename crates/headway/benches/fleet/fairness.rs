//! How long one small change takes while others keep Headway busy.

use std::time::Duration;

use anyhow::Result;
use headway_sandbox::files;
use tokio::time::sleep;

use crate::Options;
use crate::figures::Figures;
use crate::stage::{self, Stage};
use crate::workload::{self, Tool};

const SLOW_CHARTS: usize = 40;
const ENDLESS: &str = "{{ range 2000000000 }}{{ range 2000000000 }}{{ end }}{{ end }}";

pub async fn measure(options: &Options, figures: &mut Figures) -> Result<()> {
    let (mut stage, tool, fleet) = (Stage::new(options).await?, options.tool, workload::names("app", options.apps));
    let (own, small) = (stage.git.add("small").await?, ["small".to_owned()]);
    stage.add_applications(&own, Tool::Helm, &small).await?;
    stage.add_applications(&stage.repo, tool, &["neighbour".to_owned()]).await?;
    let commit = stage.add_applications(&stage.repo, tool, &fleet).await?;
    stage.start().await?;
    stage.until_settled(&fleet, &commit).await?;
    stage.until_live("small", "first").await?;
    figures.add("A small chart: alone", "s", stage.change_one(&own, Tool::Helm, "small", "alone").await?.1);

    let changes =
        [("A small chart", &own, Tool::Helm, "small"), ("In the fleet's repository", &stage.repo, tool, "neighbour")];
    for (story, repo, its_tool, name) in changes {
        let release = format!("beside-{name}");
        stage::release(&stage.repo, tool, &fleet, &release).await?;
        stage.send_webhook(&stage.repo).await?;
        let has_begun = async || {
            sleep(Duration::from_millis(500)).await;
            Ok(stage.count_live(&release).await? > 0)
        };
        stage.until("the rollout has begun", has_begun).await?;
        let (_, seconds) = stage.change_one(repo, its_tool, name, "amid").await?;
        figures.add(&format!("{story}: during a rollout"), "s", seconds);
        let overtaken = fleet.len() - stage.count_live(&release).await?;
        figures.add(&format!("{story}: Applications that it overtook"), "", overtaken as f64);
        stage.until_settled(&fleet, &stage.repo.git(&["rev-parse", "HEAD"]).await?).await?;
    }

    let (theirs, slow) = (stage.git.add("slow").await?, workload::names("slow", SLOW_CHARTS));
    theirs.commit(slow.iter().flat_map(|name| files![format!("apps/{name}/templates/slow.yaml") => ENDLESS])).await?;
    stage.add_applications(&theirs, Tool::Helm, &slow).await?;
    // Long enough for them to take every place that they can get.
    sleep(Duration::from_secs(15)).await;
    let (_, seconds) = stage.change_one(&own, Tool::Helm, "small", "crowded").await?;
    figures.add(&format!("A small chart: among {SLOW_CHARTS} that never end"), "s", seconds);
    // A kill would leave them running.
    stage.terminate().await
}
