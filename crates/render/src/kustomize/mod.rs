//! Plans `kustomize build` for a folder.
//!
//! The source's options are written into its kustomization (`edit`). Then `walk` follows every path from there, and
//! lays out only what it finds. Whatever is remote is pinned and given a local path (`remote`, `charts`).

mod address;
mod charts;
mod edit;
mod fields;
mod options;
mod place;
mod plugins;
mod problem;
mod remote;
mod walk;

use headway_model::application::KustomizeOptions;
use headway_model::semver::Version;

use self::address::GitAddress;
use self::options::BuildOptions;
use self::place::{Place, Repository};
use self::problem::Problem;
use self::walk::{Kustomization, Walk};
use crate::fault::Fault;
use crate::helm;
use crate::job::{Build, Invocation, Job, Program, Scope};
use crate::paths::Found;

pub(crate) fn plan(job: &Job<'_>) -> Result<Build, Fault> {
    let defaults = KustomizeOptions::default();
    let source = job.source.kustomize.as_deref().unwrap_or(&defaults);
    let version = source.version.as_deref().unwrap_or_default();
    if !version.is_empty() && !job.settings.kustomize_paths.contains_key(version) {
        return Err(Problem::Version(version.to_owned()).into());
    }
    let by_version = &job.settings.kustomize_build_options;
    let options = BuildOptions::parse(by_version.get(version).or(by_version.get("")).map_or("", String::as_str))?;

    let root = Place::root(Repository { files: job.files.clone(), dest: b"repository".to_vec(), name: String::new() });
    let mut kustomization = Kustomization::open(&root.at(job.path.to_vec()))?;
    let folder = kustomization.folder.clone();
    edit::apply(&mut kustomization.content, source, components(source, &folder)?, &|text| job.variables.expand(text))?;
    let mut walk = Walk::new(job, &options);
    walk.add_repository(&root)?;
    walk.kustomization(kustomization, None)?;

    let mut step = Invocation::new(Program::Kustomize(version.to_owned()), &folder.dest(), ["build", "."]);
    step.arguments.extend(options.arguments.iter().map(Into::into));
    if options.names_another_helm && !walk.charts.is_empty() {
        return Err(Problem::HelmCommand.into());
    }
    // Without a chart the capabilities stay out of the input digest, and a new CRD renders nothing again.
    if options.enables_helm && (!walk.charts.is_empty() || job.scope == Scope::WholeTree) {
        step.helpers.push(Program::Helm);
        step.arguments.extend(options.helm_arguments.iter().map(Into::into));
        if takes_capabilities(version) {
            let (kube_version, api_versions) = (source.kube_version.as_deref(), source.api_versions.as_deref());
            step.arguments.extend(helm::capability_flags("--helm-", job.capabilities, kube_version, api_versions)?);
        }
    }
    Ok(Build { layout: walk.finish()?, steps: vec![step] })
}

/// A name that is no version is taken for a recent one.
fn takes_capabilities(version: &str) -> bool {
    Version::parse(version).is_none_or(|version| Some(version) >= Version::parse("5.3.0"))
}

/// What `kustomize.components` adds, with patterns expanded.
fn components(source: &KustomizeOptions, folder: &Place) -> Result<Vec<String>, Fault> {
    let mut found = Vec::new();
    for component in source.components.iter().flatten() {
        let is_optional = source.ignore_missing_components == Some(true);
        // Argo CD looks an optional component up as a plain path, so it drops a URL or a pattern too.
        if !is_optional && GitAddress::parse(component).is_some() {
            found.push(component.clone());
            continue;
        }
        let place = folder.enter(component, "kustomize.components")?;
        let matches = match place.locate()?.0 {
            Found::Missing if is_optional => continue,
            Found::Missing if helm::is_glob(&place.path) => helm::expand(&*place.repository.files, &place.path)?,
            Found::Missing => Vec::new(),
            _ => {
                found.push(component.clone());
                continue;
            }
        };
        if matches.is_empty() {
            return Err(Problem::NoComponent(component.clone()).into());
        }
        found.extend(matches.into_iter().map(|path| folder.way_to(&folder.at(path))));
    }
    Ok(found)
}

#[cfg(test)]
mod tests;
