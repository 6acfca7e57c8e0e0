//! Plans `helm template` for a chart.
//!
//! The chart is laid out under `chart/` with all of its dependencies (`dependencies`), and its values beside it
//! (`values`), so helm needs neither the network nor the rest of the repository.

mod capabilities;
mod chart;
mod dependencies;
mod glob;
mod ignore;
mod metadata;
mod parameters;
mod postponed;
mod problem;
mod schema;
mod values;

use headway_model::application::HelmOptions;

pub(crate) use self::capabilities::capability_flags;
use self::chart::Chart;
pub(crate) use self::chart::read;
use self::dependencies::Assembly;
pub(crate) use self::dependencies::chart_need;
pub(crate) use self::glob::{expand, is_glob};
pub(crate) use self::postponed::Postponed;
use self::problem::Problem;
pub(crate) use self::schema::embed_schemas;
use self::values::Values;
use crate::fault::Fault;
use crate::job::{Argument, Build, Invocation, Job, Layout, Program};
use crate::paths::show;

const CHART: &[u8] = b"chart";

/// The scope makes no difference: helm reads nothing outside the chart but what it is told to.
pub(crate) fn plan(job: &Job<'_>) -> Result<Build, Fault> {
    let defaults = HelmOptions::default();
    let options = job.source.helm.as_deref().unwrap_or(&defaults);
    let mut arguments = release_arguments(job, options)?;
    let (mut layout, mut postponed) = (Layout::default(), Postponed::default());
    arguments.extend(
        Values { job, options, layout: &mut layout, postponed: &mut postponed }
            .flags()?
            .into_iter()
            .map(Argument::Text),
    );
    Assembly::new(job, &mut layout, &mut postponed).lay_out(&Chart::open(job.files, job.path)?, CHART)?;
    if options.skip_schema_validation != Some(true) {
        embed_schemas(job, &mut layout, &mut postponed, CHART)?;
    }
    postponed.finish()?;
    layout.show_as(CHART, &show(job.path));
    Ok(Build { layout, steps: vec![Invocation::new(Program::Helm, b"", arguments)] })
}

/// Each value is joined to its flag, so that none can be taken for another flag.
fn release_arguments(job: &Job<'_>, options: &HelmOptions) -> Result<Vec<Argument>, Fault> {
    fn given(field: &Option<String>) -> Option<&str> {
        field.as_deref().filter(|text| !text.is_empty())
    }
    if let Some(version) = given(&options.version).filter(|version| !matches!(*version, "v3" | "v4")) {
        return Err(Problem::Version(version.to_owned()).into());
    }
    // The instance name of an Application in another namespace is `namespace_name`.
    let application = job.request.instance.split_once('_').map_or(&*job.request.instance, |(_, name)| name);
    let release = given(&options.release_name).unwrap_or(application);
    let mut arguments =
        vec!["template".into(), format!("./{}", show(CHART)).into(), format!("--name-template={release}").into()];
    let namespace = given(&options.namespace).unwrap_or(&job.request.destination_namespace);
    if !namespace.is_empty() {
        arguments.push(format!("--namespace={namespace}").into());
    }
    let (kube_version, api_versions) = (options.kube_version.as_deref(), options.api_versions.as_deref());
    arguments.extend(capability_flags("--", job.capabilities, kube_version, api_versions)?);
    let switches = [
        ("--include-crds", options.skip_crds != Some(true)),
        ("--skip-tests", options.skip_tests == Some(true)),
        ("--skip-schema-validation", options.skip_schema_validation == Some(true)),
    ];
    arguments.extend(switches.into_iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag.into()));
    Ok(arguments)
}

#[cfg(test)]
pub(crate) mod tests;
