//! `docs/commands.md`, made from the definitions that parse the command line.

use clap::{Arg, Command};

const INTRODUCTION: &str = "# Command reference

`headway reference` prints this page, so it is not edited by hand. [The command line](cli.md) explains logging in, exit
codes and what differs from `argocd`. Flags that several commands share are [listed once](#shared-flags), and those of
the connection also hold for a command's subcommands.
";

/// Fewer flags than this are easier to read again than to look up.
const WORTH_SHARING: usize = 4;

struct Entry<'a> {
    /// The words after `headway`.
    path: String,
    command: &'a Command,
    /// Each argument, and the line that describes it.
    lines: Vec<(&'a Arg, String)>,
}

/// Flags that exactly the same commands have.
struct Shared<'a> {
    owners: Vec<&'a str>,
    lines: Vec<&'a (&'a Arg, String)>,
}

pub fn page(program: &Command) -> String {
    let entries = entries_below(program, "");
    let shared = shared_flags(&entries);
    let top: Vec<_> = visible(program).map(|command| link(command.get_name())).collect();
    let mut blocks = vec![INTRODUCTION.trim_end().to_owned(), top.join(" ·\n")];
    for entry in &entries {
        blocks.extend(entry.section(&shared));
    }
    blocks.push("## Shared flags".to_owned());
    for set in &shared {
        blocks.push(format!("### {}", set.title()));
        blocks.push(set.lines.iter().map(|(_, line)| line.as_str()).collect::<Vec<_>>().join("\n"));
    }
    blocks.join("\n\n") + "\n"
}

fn visible(parent: &Command) -> impl Iterator<Item = &Command> {
    parent.get_subcommands().filter(|command| !command.is_hide_set())
}

fn entries_below<'a>(parent: &'a Command, prefix: &str) -> Vec<Entry<'a>> {
    let mut entries = Vec::new();
    for command in visible(parent) {
        let path = format!("{prefix}{}", command.get_name());
        let below = entries_below(command, &format!("{path} "));
        let described = command.get_arguments().filter(|arg| !arg.is_hide_set()).map(|arg| (arg, notes(arg)));
        // The usage already shows a positional argument of which there is nothing to say.
        let lines = described
            .filter(|(arg, notes)| !(arg.is_positional() && notes.is_empty()))
            .map(|(arg, notes)| (arg, format!("- `{}` {notes}", spelling(arg)).trim_end().to_owned()))
            .collect();
        entries.push(Entry { path, command, lines });
        entries.extend(below);
    }
    entries
}

fn shared_flags<'a>(entries: &'a [Entry<'a>]) -> Vec<Shared<'a>> {
    let mut sets: Vec<Shared<'a>> = Vec::new();
    for line in entries.iter().flat_map(|entry| &entry.lines).filter(|(arg, _)| !arg.is_positional()) {
        let having = entries.iter().filter(|entry| entry.lines.iter().any(|(_, other)| *other == line.1));
        let owners: Vec<&str> = having.map(|entry| entry.path.as_str()).collect();
        match sets.iter_mut().find(|set| set.owners == owners) {
            Some(set) if set.has(&line.1) => {}
            Some(set) => set.lines.push(line),
            None => sets.push(Shared { owners, lines: vec![line] }),
        }
    }
    sets.retain(|set| set.owners.len() > 1 && set.lines.len() >= WORTH_SHARING);
    sets
}

impl Entry<'_> {
    fn section(&self, shared: &[Shared<'_>]) -> Vec<String> {
        let level = if self.path.contains(' ') { "###" } else { "##" };
        let about = self.command.get_about().map(|about| sentence(&about.to_string())).unwrap_or_default();
        let sets: Vec<_> = shared.iter().filter(|set| set.owners.contains(&self.path.as_str())).collect();
        let own = self.lines.iter().map(|(_, line)| line).filter(|line| !sets.iter().any(|set| set.has(line)));
        let list: Vec<String> =
            own.cloned().chain(sets.iter().map(|set| format!("- {}", link(&set.title())))).collect();
        let blocks = [format!("{level} {}", self.path), format!("`{}` — {about}", self.usage()), list.join("\n")];
        blocks.into_iter().filter(|block| !block.is_empty()).collect()
    }

    fn usage(&self) -> String {
        let mut words = vec![format!("headway {}", self.path)];
        for arg in self.command.get_arguments().filter(|arg| !arg.is_hide_set()) {
            let more =
                if arg.is_positional() && matches!(arg.get_action(), clap::ArgAction::Append) { "..." } else { "" };
            if arg.is_required_set() {
                words.push(format!("{}{more}", spelling(arg)));
            } else if arg.is_positional() {
                words.push(format!("[{}]{more}", spelling(arg)));
            }
        }
        if self.command.has_subcommands() {
            words.push(if self.command.is_subcommand_required_set() { "COMMAND" } else { "[COMMAND]" }.to_owned());
        }
        words.join(" ")
    }
}

impl Shared<'_> {
    fn has(&self, line: &str) -> bool {
        self.lines.iter().any(|(_, other)| other == line)
    }

    fn title(&self) -> String {
        let first = self.lines.first().map(|(arg, _)| *arg);
        let topic = first.and_then(Arg::get_help_heading).unwrap_or("Flags");
        let flag = first.and_then(Arg::get_long).unwrap_or_default();
        format!("{topic}: `--{flag}` and {} more", self.lines.len().saturating_sub(1))
    }
}

fn spelling(arg: &Arg) -> String {
    let value = match arg.get_value_names() {
        Some([name, ..]) => name.to_string(),
        _ => arg.get_id().as_str().to_uppercase(),
    };
    if arg.is_positional() {
        return value;
    }
    let names = [arg.get_short().map(|short| format!("-{short}")), arg.get_long().map(|long| format!("--{long}"))];
    let names = names.into_iter().flatten().collect::<Vec<_>>().join(", ");
    match arg.get_action().takes_values() {
        false => names,
        true if arg.is_require_equals_set() => format!("{names}[={value}]"),
        true => format!("{names} {value}"),
    }
}

fn notes(arg: &Arg) -> String {
    let mut notes: Vec<String> = arg.get_help().map(|help| sentence(&help.to_string())).into_iter().collect();
    let mut note = |label: &str, values: Vec<String>| {
        if !values.is_empty() {
            notes.push(format!("{label} `{}`.", values.join("`, `")));
        }
    };
    if arg.get_action().takes_values() && !arg.is_require_equals_set() {
        let choices = arg.get_possible_values();
        let shown = choices.iter().filter(|choice| !choice.is_hide_set());
        note("One of", shown.map(|choice| choice.get_name().to_owned()).collect());
        let defaults = arg.get_default_values().iter().filter(|value| !value.is_empty());
        if !arg.is_hide_default_value_set() {
            note("Default", defaults.map(|value| value.to_string_lossy().into_owned()).collect());
        }
    }
    note("Variable", arg.get_env().map(|name| name.to_string_lossy().into_owned()).into_iter().collect());
    notes.join(" ")
}

/// Help as Markdown: what it has in backquotes is code, and nothing else is markup.
fn sentence(help: &str) -> String {
    let parts = help.trim_end_matches('.').split('`').enumerate().map(|(index, part)| match index % 2 {
        0 => part.replace('*', "\\*").replace('<', "\\<").replace('\n', " "),
        _ => part.to_owned(),
    });
    parts.collect::<Vec<_>>().join("`") + "."
}

fn link(heading: &str) -> String {
    format!("[{heading}](#{})", anchor(heading))
}

/// The fragment that GitHub gives a heading.
pub fn anchor(heading: &str) -> String {
    let kept = heading.chars().filter(|letter| letter.is_alphanumeric() || matches!(letter, ' ' | '-' | '_'));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}
