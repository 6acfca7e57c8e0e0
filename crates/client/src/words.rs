//! Lets a command line that was written for `argocd` be parsed.

use std::ffi::OsString;

use anyhow::{Context, Result, ensure};
use clap::{Arg, Command};
use headway_model::parse_go_bool;

/// Flags with a choice of values, for which `argocd` takes an empty one as the default.
const MAY_BE_EMPTY: [&str; 8] =
    ["output", "out", "strategy", "sort", "refresh", "cert-type", "cluster-endpoint", "propagation-policy"];

fn find<'a>(commands: &[&'a Command], word: &str) -> Option<&'a Arg> {
    let name = word.split('=').next().unwrap_or(word);
    commands.iter().rev().flat_map(|command| command.get_arguments()).find(|arg| match name.strip_prefix("--") {
        Some(long) => arg.get_long() == Some(long) || arg.get_all_aliases().is_some_and(|all| all.contains(&long)),
        None => arg.get_short().is_some_and(|short| name == format!("-{short}")),
    })
}

fn takes_next_word(arg: Option<&Arg>, word: &str) -> bool {
    !word.contains('=') && arg.is_some_and(|arg| arg.get_action().takes_values() && !arg.is_require_equals_set())
}

/// In `ARGOCD_OPTS` a switch may be followed by its value, and only the flags of the connection count.
fn read_options(connection: &Command, options: &str) -> Result<Vec<String>> {
    let words = shlex::split(options).context("ARGOCD_OPTS has a quote that is not closed")?;
    let (mut words, mut flags) = (words.into_iter().peekable(), Vec::new());
    while let Some(flag) = words.next() {
        ensure!(flag.starts_with('-'), "ARGOCD_OPTS has a value without a flag; put quotes round one that has spaces");
        let arg = find(&[connection], &flag);
        let value = words.next_if(|next| takes_next_word(arg, &flag) || !(flag.contains('=') || next.starts_with('-')));
        match (arg, value) {
            (None, _) => note!("warning: {} has no effect in ARGOCD_OPTS", flag.split('=').next().unwrap_or(&flag)),
            (Some(_), Some(value)) => flags.push(format!("{flag}={value}")),
            (Some(_), None) => flags.push(flag),
        }
    }
    Ok(flags)
}

/// Adds `options`, which is `ARGOCD_OPTS`; moves flags that come before the command behind it; and reads
/// `--flag=true` and `--flag=false`. Commands that need no server are left as they are.
pub fn normalize(root: &Command, words: Vec<OsString>, options: &str) -> Result<Vec<OsString>> {
    let connection = <crate::Connection as clap::Args>::augment_args(Command::new("connection"));
    let text = |at: usize| words.get(at).and_then(|word| word.to_str());
    let mut at = 1;
    while let Some((word, arg)) = text(at).and_then(|word| Some((word, find(&[&connection], word)?))) {
        at += if takes_next_word(Some(arg), word) { 2 } else { 1 };
    }
    let group = text(at).and_then(|name| root.find_subcommand(name));
    let Some(group) = group.filter(|group| find(&[group], "--auth-token").is_some()) else { return Ok(words) };

    let options = read_options(&connection, options)?;
    let mut given = words.into_iter();
    let mut result: Vec<_> = given.next().into_iter().collect();
    let mut given: Vec<_> = given.collect();
    result.push(given.remove(at - 1));
    let mut rest = options.into_iter().map(OsString::from).chain(given).peekable();
    let mut commands = vec![group];
    while let Some(word) = rest.next() {
        let text = word.to_string_lossy().into_owned();
        let arg = find(&commands, &text);
        let is_switch = arg.is_some_and(|arg| !arg.get_action().takes_values());
        let may_be_empty = !is_switch && arg.and_then(Arg::get_long).is_some_and(|long| MAY_BE_EMPTY.contains(&long));
        match text.split_once('=').and_then(|(name, value)| Some((name, parse_go_bool(value)?))) {
            Some((name, true)) if is_switch => result.push(name.into()),
            Some((name, false)) if is_switch => result.retain(|earlier| earlier != name),
            Some((name, value)) if arg.is_some_and(Arg::is_require_equals_set) => {
                result.push(format!("{name}={value}").into());
            }
            _ if may_be_empty && text.ends_with('=') => {}
            _ if may_be_empty && !text.contains('=') && rest.peek().is_some_and(|it| it.is_empty()) => {
                drop(rest.next())
            }
            _ if text == "--" => result.extend(std::iter::once(word).chain(&mut rest)),
            _ if takes_next_word(arg, &text) => result.extend(std::iter::once(word).chain(rest.next())),
            _ => {
                commands.extend(commands.last().and_then(|command| command.find_subcommand(&text)));
                result.push(word);
            }
        }
    }
    Ok(result)
}

#[cfg(test)]
mod tests {
    use clap::Subcommand;

    use super::*;

    fn root() -> Command {
        crate::Command::augment_subcommands(Command::new("headway")).subcommand(Command::new("serve"))
    }

    fn normalized(line: &str, options: &str) -> String {
        let words = normalize(&root(), line.split(' ').map(Into::into).collect(), options).unwrap();
        words.join(" ".as_ref()).into_string().unwrap()
    }

    #[test]
    fn no_two_flags_of_a_command_clash() {
        root().debug_assert();
    }

    #[test]
    fn flags_may_come_first_or_from_the_environment() {
        assert_eq!(normalized("h --server app app list", "--insecure"), "h app --insecure --server app list");
        assert_eq!(normalized("h serve", "--insecure"), "h serve");
        assert_eq!(normalized("h --server", ""), "h --server");
    }

    #[test]
    fn a_switch_may_have_a_value() {
        assert_eq!(normalized("h app sync a --prune=true --core=false", "--core"), "h app sync a --prune");
        assert_eq!(normalized("h app delete a --cascade=False", ""), "h app delete a --cascade=false");
    }

    #[test]
    fn the_options_are_read_as_argocd_reads_them() {
        let options = "--insecure true --plaintext false --sso --name x -H 'A: b' --prompts-enabled 0";
        assert_eq!(normalized("h app list", options), "h app --insecure -H=A: b --prompts-enabled=false list");
        assert!(normalize(&root(), ["h", "app", "list"].map(Into::into).into(), "--header A: b").is_err());
    }

    #[test]
    fn an_empty_choice_is_the_default() {
        assert_eq!(normalized("h app sync a --strategy  -o= --revision ", ""), "h app sync a --revision ");
    }
}
