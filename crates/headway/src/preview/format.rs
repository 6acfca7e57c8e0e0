//! A report as text, as Markdown or as data.

use std::collections::BTreeMap;

use headway_model::yaml;
use serde_json::json;

use super::report::{Action, Change, Entry, Report, Rollout};

/// A comment on GitHub holds 65,536 characters.
const MARKDOWN_BYTES: usize = 60_000;
const MARKDOWN_DIFF_LINES: usize = 300;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Format {
    Text,
    Markdown,
    Json,
    Yaml,
}

impl Format {
    pub fn write(self, report: &Report) -> String {
        match self {
            Self::Text => text(report),
            Self::Markdown => markdown(report),
            Self::Json => format!("{:#}\n", json!(report)),
            Self::Yaml => yaml::to_string(&json!(report)),
        }
    }
}

impl Action {
    fn words(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Changed => "changed",
            Self::Deleted => "deleted",
            Self::AwaitsDeletion => "awaiting deletion",
            Self::Stays => "left in place",
        }
    }
}

/// What is lost comes last, where a terminal shows it.
fn text(report: &Report) -> String {
    let mut lines = Vec::new();
    for entry in &report.entries {
        let from = entry.declared_by.as_ref().map(|parent| format!(" (from {parent})")).unwrap_or_default();
        lines.push(format!("===== {}{from}: {} =====", name(&entry.change), verdict(&entry.change)));
        lines.extend(entry.change.diff.lines().map(str::to_owned));
        for object in &entry.objects {
            lines.push(format!("=== {}: {}", name(object), verdict(object)));
            lines.extend(object.diff.lines().map(str::to_owned));
        }
        lines.push(String::new());
    }
    for rollout in &report.rollouts {
        lines.push(format!("Rollout of ApplicationSet {}:", rollout.set));
        lines.extend(steps(rollout, str::to_owned).map(|step| format!("  {step}")).chain([String::new()]));
    }
    for (title, action) in LOSSES {
        let lost: Vec<_> = losses(report, action, str::to_owned).map(|loss| format!("  {loss}")).collect();
        if !lost.is_empty() {
            lines.extend([format!("{title}:")].into_iter().chain(lost).chain([String::new()]));
        }
    }
    lines.push(summary(report));
    lines.join("\n") + "\n"
}

/// What is lost comes first, and only what follows it is cut to fit.
fn markdown(report: &Report) -> String {
    let mut page = Page::default();
    page.add(&format!("## Headway preview\n\n{}\n", escape(&summary(report))));
    page.list("### Errors", report.errors.iter().map(|error| code(error)));
    for (title, action) in LOSSES {
        page.list(&format!("### {title}"), losses(report, action, code));
    }
    page.list("### Warnings", report.warnings.iter().map(|warning| code(warning)));
    for rollout in &report.rollouts {
        page.list(&format!("### Rollout of ApplicationSet {}", code(&rollout.set)), steps(rollout, code));
    }
    let line = |entry: &Entry| format!("{}: {}", code(&name(&entry.change)), escape(&verdict(&entry.change)));
    page.list("### Applications", report.entries.iter().map(line));
    for entry in &report.entries {
        let title = format!("{}: {}", name(&entry.change), entry.change.action.words());
        let title = title.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let objects = entry
            .objects
            .iter()
            .map(|it| format!("\n{}: {}\n{}", code(&name(it)), escape(&verdict(it)), block(&it.diff)));
        let body: String = [block(&entry.change.diff)].into_iter().chain(objects).collect();
        if !body.is_empty() {
            page.add(&format!("\n<details><summary>{title}</summary>\n{body}\n</details>\n"));
        }
    }
    match page.left_out {
        0 => page.text,
        count => format!("{}\n**{count} more parts do not fit here.** `-o text` shows everything.\n", page.text),
    }
}

#[derive(Default)]
struct Page {
    text: String,
    left_out: usize,
}

impl Page {
    fn add(&mut self, part: &str) {
        if self.text.len() + part.len() <= MARKDOWN_BYTES { self.text.push_str(part) } else { self.left_out += 1 }
    }

    fn list(&mut self, title: &str, items: impl Iterator<Item = String>) {
        for (index, item) in items.enumerate() {
            self.add(&if index == 0 { format!("\n{title}\n\n- {item}\n") } else { format!("- {item}\n") });
        }
    }
}

const LOSSES: [(&str, Action); 2] =
    [("Would be deleted", Action::Deleted), ("Would be deleted once someone acts", Action::AwaitsDeletion)];

fn losses(report: &Report, action: Action, quote: fn(&str) -> String) -> impl Iterator<Item = String> {
    report.entries.iter().flat_map(move |entry| {
        let own = (entry.change.action == action)
            .then(|| format!("{}: {}", quote(&name(&entry.change)), entry.change.reason));
        let objects = entry.objects.iter().filter(move |object| object.action == action);
        own.into_iter().chain(
            objects.map(move |it| format!("{} of {}: {}", quote(&name(it)), quote(&entry.change.name), it.reason)),
        )
    })
}

fn steps(rollout: &Rollout, quote: fn(&str) -> String) -> impl Iterator<Item = String> {
    let list = move |names: &[String]| match names {
        [] => "nothing to sync".to_owned(),
        _ => names.iter().map(|name| quote(name)).collect::<Vec<_>>().join(", "),
    };
    let unselected =
        (!rollout.unselected.is_empty()).then(|| format!("In no step, so never synced: {}", list(&rollout.unselected)));
    (1..).zip(&rollout.steps).map(move |(number, names)| format!("Step {number}: {}", list(names))).chain(unselected)
}

fn summary(report: &Report) -> String {
    let of_kind = |kind| report.entries.iter().map(|entry| &entry.change).filter(move |change| change.kind == kind);
    let counts = [
        count("Applications", of_kind("Application")),
        count("ApplicationSets", of_kind("ApplicationSet")),
        count("Objects", report.entries.iter().flat_map(|entry| &entry.objects)),
    ];
    let mut sentences: Vec<_> = counts.into_iter().flatten().collect();
    match report.errors.len() {
        0 if sentences.is_empty() => sentences.push("Nothing would change.".to_owned()),
        0 => {}
        failed => sentences.push(format!("This is incomplete, because {failed} of the Applications and sets failed.")),
    }
    if !report.warnings.is_empty() {
        sentences.push(format!("Warnings: {}.", report.warnings.len()));
    }
    format!("From {} to {}. {}", report.base, report.head, sentences.join(" "))
}

fn count<'a>(what: &str, changes: impl Iterator<Item = &'a Change>) -> Option<String> {
    let mut counts = BTreeMap::<_, usize>::new();
    changes.for_each(|change| *counts.entry(change.action).or_default() += 1);
    let counts: Vec<_> = counts.into_iter().map(|(action, count)| format!("{count} {}", action.words())).collect();
    (!counts.is_empty()).then(|| format!("{what}: {}.", counts.join(", ")))
}

fn name(change: &Change) -> String {
    format!("{} {}", change.kind, change.name).replace(char::is_control, " ")
}

fn verdict(change: &Change) -> String {
    match change.reason.as_str() {
        "" => change.action.words().to_owned(),
        reason => format!("{}; {reason}", change.action.words()),
    }
}

/// Longer than any run of backticks in the text, so that the text cannot end it.
fn fence(text: &str, shortest: usize) -> String {
    "`".repeat(text.split(|it| it != '`').map(|run| run.len() + 1).max().unwrap_or_default().max(shortest))
}

fn code(text: &str) -> String {
    let (fence, text) = (fence(text, 1), text.replace(char::is_control, " "));
    if text.contains('`') { format!("{fence} {text} {fence}") } else { format!("{fence}{text}{fence}") }
}

fn block(diff: &str) -> String {
    let mut lines: Vec<_> = diff.lines().take(MARKDOWN_DIFF_LINES).map(|line| format!("{line:.500}")).collect();
    match diff.lines().count() - lines.len() {
        0 if lines.is_empty() => return String::new(),
        0 => {}
        more => lines.push(format!("… and {more} more lines")),
    }
    let fence = fence(diff, 3);
    format!("\n{fence}diff\n{}\n{fence}\n", lines.join("\n"))
}

fn escape(text: &str) -> String {
    text.replace('<', "&lt;").replace('~', "\\~")
}
