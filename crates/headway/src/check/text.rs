//! The report for a person: the answer, the figures, and then the findings by topic, each topic with its remedy.

use std::collections::BTreeMap;

use headway_plan::check::{Action, Effect, Finding, Item, Report, Subject, Summary, Tally};

const WIDTH: usize = 110;
/// Entries of a topic, objects of an entry, and names that share a message.
const SHOWN: usize = 10;

struct Page<'a> {
    lines: Vec<String>,
    home: &'a str,
    limit: usize,
    is_abridged: bool,
}

pub fn write(report: &Report, shows_all: bool) -> String {
    let limit = if shows_all { usize::MAX } else { SHOWN };
    let mut page = Page { lines: Vec::new(), home: &report.namespace, limit, is_abridged: false };
    page.summary(report);
    for section in report.findings.chunk_by(|left, right| left.effect == right.effect) {
        page.lines.extend(section.first().into_iter().flat_map(|it| [String::new(), heading(it.effect).to_owned()]));
        section.chunk_by(|left, right| left.topic == right.topic).for_each(|findings| page.topic(findings));
    }
    if page.is_abridged {
        page.lines
            .extend([String::new(), "Some lists are cut short. --all, or --output json, has the rest.".to_owned()]);
    }
    // Messages quote files and servers, which must not steer the terminal.
    let printable = |line: &String| line.trim_end().replace(char::is_control, " ") + "\n";
    page.lines.iter().map(printable).collect()
}

fn heading(effect: Effect) -> &'static str {
    match effect {
        Effect::Change => "WOULD CHANGE",
        Effect::Unchecked => "COULD NOT BE CHECKED",
        Effect::Note => "GOOD TO KNOW",
    }
}

impl Page<'_> {
    fn summary(&mut self, report: &Report) {
        let Summary { applications, application_sets, changes, unchecked, .. } = report.summary;
        let answer = match (changes > 0, unchecked > 0) {
            (false, false) => "would change nothing.",
            (true, false) => "would change something.",
            (false, true) => "would change nothing that could be checked, but the check is incomplete.",
            (true, true) => "would change something, and the check is incomplete.",
        };
        self.lines.extend([format!("Switching the namespace {} to Headway {answer}", self.home), String::new()]);
        let mut rows = vec![("Applications", figures(applications)), ("ApplicationSets", figures(application_sets))];
        let mut actions: BTreeMap<Action, usize> = BTreeMap::new();
        for action in report
            .findings
            .iter()
            .filter(|it| it.effect == Effect::Change)
            .flat_map(|it| &it.objects)
            .filter_map(|it| it.action)
        {
            *actions.entry(action).or_default() += 1;
        }
        let actions: Vec<_> = actions.iter().map(|(action, count)| format!("{count} to {}", action.verb())).collect();
        rows.push(("Objects", if actions.is_empty() { "no write found".to_owned() } else { actions.join(", ") }));
        self.lines.extend(rows.iter().map(|(label, text)| format!("  {label:17}{text}")));
    }

    fn topic(&mut self, findings: &[Finding]) {
        let Some(first) = findings.first() else { return };
        self.lines.extend([String::new(), format!("  {} ({})", first.topic.title(), findings.len()), String::new()]);
        let mut entries = entries(findings);
        // What destroys must not be what is cut off.
        entries.sort_by_key(|alike| {
            alike.iter().flat_map(|it| &it.objects).filter_map(|it| it.action).min().unwrap_or(Action::Sync)
        });
        for alike in entries.iter().take(self.limit) {
            let names: Vec<_> = alike.iter().take(self.limit).map(|finding| self.name(&finding.subject)).collect();
            let rest = self.rest(alike.len()).map(|rest| format!(" {rest}")).unwrap_or_default();
            let Some(finding) = alike.first() else { continue };
            self.wrap("    ", "      ", &format!("{}{rest}: {}", names.join(", "), finding.message));
            if alike.len() == 1 {
                self.lines.extend(finding.objects.iter().take(self.limit).map(object));
                let rest = self.rest(finding.objects.len());
                self.lines.extend(rest.map(|rest| format!("      {rest}")));
            }
        }
        let rest = self.rest(entries.len());
        self.lines.extend(rest.map(|rest| format!("    {rest}")).into_iter().chain([String::new()]));
        self.wrap("    -> ", "       ", first.remedy);
    }

    fn rest(&mut self, total: usize) -> Option<String> {
        let rest = total.checked_sub(self.limit).filter(|rest| *rest > 0)?;
        self.is_abridged = true;
        Some(format!("and {rest} more"))
    }

    fn name(&self, Subject { kind, namespace, name }: &Subject) -> String {
        let placed = if namespace == self.home { name.clone() } else { format!("{namespace}/{name}") };
        match *kind {
            _ if name.is_empty() => format!("{kind}s"),
            "Application" | "ConfigMap" => placed,
            _ => format!("{kind} {placed}"),
        }
    }

    fn wrap(&mut self, first_indent: &str, indent: &str, text: &str) {
        let mut line = first_indent.to_owned();
        for word in text.split_whitespace() {
            if line.len() > indent.len() && line.chars().count() + word.chars().count() > WIDTH {
                self.lines.push(std::mem::replace(&mut line, indent.to_owned()));
            }
            line.extend([word, " "]);
        }
        self.lines.push(line);
    }
}

fn figures(Tally { total, same, changed, unchecked }: Tally) -> String {
    let parts = [(same, "the same"), (changed, "would change"), (unchecked, "not checked")];
    let parts: Vec<_> =
        parts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}")).collect();
    if total == 0 { "none".to_owned() } else { format!("{total}: {}", parts.join(", ")) }
}

/// Those that say the same, and have nothing of their own to list, make one entry.
fn entries(findings: &[Finding]) -> Vec<Vec<&Finding>> {
    let (mut entries, mut places) = (Vec::<Vec<&Finding>>::new(), BTreeMap::new());
    for finding in findings {
        let is_shared = finding.objects.is_empty() || finding.topic == headway_plan::check::Topic::HealthCheck;
        let place = if is_shared { *places.entry(&finding.message).or_insert(entries.len()) } else { entries.len() };
        match entries.get_mut(place) {
            Some(alike) => alike.push(finding),
            None => entries.push(vec![finding]),
        }
    }
    entries
}

fn object(item: &Item) -> String {
    let verb = item.action.map(|action| format!("{:7}", action.verb())).unwrap_or_default();
    let detail = if item.detail.is_empty() { String::new() } else { format!(" ({})", item.detail) };
    format!("      {verb}{}{detail}", item.key())
}
