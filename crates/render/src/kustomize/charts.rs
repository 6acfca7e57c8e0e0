//! Puts each chart where kustomize looks before it pulls one.

use serde_json::Value;

use super::Problem;
use super::fields::{get, list, set, text};
use super::walk::{Site, Walk};
use crate::fault::Fault;
use crate::helm::chart_need;
use crate::paths::Found;

struct Chart {
    name: String,
    version: String,
    repository: String,
    release: String,
    /// Pre-releases count.
    devel: bool,
}

impl Chart {
    fn new(entry: &Value, [name, version, repository]: [&str; 3]) -> Self {
        Self {
            name: text(entry, name),
            version: text(entry, version),
            repository: text(entry, repository),
            release: text(entry, "releaseName"),
            devel: get(entry, "devel") == true,
        }
    }
}

const FIELDS: [&str; 3] = ["name", "version", "repo"];
const OLD_FIELDS: [&str; 3] = ["chartName", "chartVersion", "chartRepoUrl"];

impl Walk<'_> {
    pub fn charts_of_kustomization(&mut self, kustomization: &mut Value, site: Site<'_>) -> Result<(), Fault> {
        let old = list(kustomization, "helmChartInflationGenerator");
        let last_of_old = |field| old.iter().map(|entry| text(entry, field)).rfind(|value| !value.is_empty());
        let globals = get(kustomization, "helmGlobals");
        let home = match globals {
            Value::Null => last_of_old("chartHome").unwrap_or_default(),
            _ => text(globals, "chartHome"),
        };
        let has_config_home = !text(globals, "configHome").is_empty() || last_of_old("helmHome").is_some();
        let charts = list(kustomization, "helmCharts").iter().map(|entry| Chart::new(entry, FIELDS));
        for chart in charts.chain(old.iter().map(|entry| Chart::new(entry, OLD_FIELDS))) {
            self.chart(&chart, &home, site)?;
        }
        // Helm's own folder matters only to a pull, and is often an absolute path.
        if has_config_home {
            set(kustomization, "helmGlobals", serde_json::json!({"chartHome": home}));
        }
        Ok(())
    }

    pub fn chart_of_config(&mut self, config: &Value, site: Site<'_>) -> Result<(), Fault> {
        // Kustomize does not keep `chartHome` within any folder.
        if let Some((file, field)) = site.rewritten_by {
            return Err(Problem::ComputedConfigs { file: file.to_owned(), field }.into());
        }
        site.folder.enter(&text(config, "configHome"), site.file)?;
        self.chart(&Chart::new(config, FIELDS), &text(config, "chartHome"), site)
    }

    fn chart(&mut self, chart: &Chart, home: &str, site: Site<'_>) -> Result<(), Fault> {
        let Chart { name, version, repository, release, devel } = chart;
        let misread = |what, value: &str| Problem::MisreadByHelm { file: site.file.into(), what, value: value.into() };
        if release.starts_with('-') {
            return Err(misread("the release name", release).into());
        } else if name.contains(',') || name.starts_with("../") || name.contains("/../") {
            return Err(misread("the chart name", name).into());
        }
        let mut folder = site.folder.enter(if home.is_empty() { "charts" } else { home }, site.file)?;
        if !version.is_empty() && !repository.is_empty() {
            folder = folder.enter(&format!("{name}-{version}"), site.file)?;
        }
        let folder = folder.enter(name, site.file)?;
        // Kustomize says what is wrong in these cases, and nothing needs to be fetched for that.
        if !self.options.enables_helm || name.is_empty() {
            return Ok(());
        }
        // Kustomize pulls a chart once, whichever repository a later entry names.
        if !self.charts.insert(folder.dest()) {
            return Ok(());
        }
        if let (Found::Folder(_), _) = folder.locate()? {
            folder.mount(&mut self.layout)?;
        } else if !repository.is_empty() {
            let version = if version.is_empty() && *devel { ">0.0.0-0" } else { version };
            if let Some(pinned) = self.postponed.unless_unpinned(self.job.pin(chart_need(repository, name, version)))? {
                self.layout.mount(&folder.dest(), &pinned.files, b"")?;
            }
        }
        Ok(())
    }
}
