//! Respells what go-yaml reads and YAML 1.2 forbids, at the place where the parser stopped.
//!
//! Only the parser knows whether a place is inside a scalar, so each repair costs another parse of the document.
//! No repair moves text to another line.

use std::ops::Range;

use granit_parser::{ErrorKind, Parser, ScanError};

use super::split::{BYTE_ORDER_MARK, says_nothing};

/// How much of one text is parsed again. Beyond it, the parser's complaint stands.
pub(super) const MAX_REPARSED_BYTES: usize = 16 << 20;

pub(super) fn repair(text: &str, error: &ScanError) -> Option<String> {
    let (before, after) = text.split_at_checked(error.marker().byte_offset()?)?;
    match error.kind() {
        ErrorKind::UnknownQuotedScalarEscape => Some(format!("{before}{}", unescape_apostrophes(after)?)),
        ErrorKind::CommentNotSeparated if after.starts_with('#') => Some(format!("{before} {after}")),
        ErrorKind::InvalidMappingValueWhitespace => {
            let (key, gap) = text.split_at(before.trim_end_matches('\t').len());
            let value = gap.trim_start_matches('\t');
            (value.len() < gap.len()).then(|| format!("{key} {value}"))
        }
        ErrorKind::PlainScalarStartsWithDashFlowIndicator => {
            let rest = after.strip_prefix('-').filter(|rest| rest.starts_with([',', ']', '}']))?;
            Some(format!("{before}'-'{rest}"))
        }
        ErrorKind::BomInsideDocument => {
            let rest = after.strip_prefix(BYTE_ORDER_MARK).filter(|rest| says_nothing(rest))?;
            Some(format!("{before}{rest}"))
        }
        ErrorKind::TabInBlockIndentation if ends_inside_brackets(before) => {
            let line = before.trim_end_matches([' ', '\t']);
            Some(format!("{line}{}{after}", " ".repeat(before.len() - line.len())))
        }
        // A block scalar that starts in the column of its key.
        ErrorKind::SimpleKeyExpected if after.starts_with(['|', '>']) && before.trim_end().ends_with(':') => {
            Some(format!("{before} {after}"))
        }
        // In `*name: value`, the colon is no part of the name.
        ErrorKind::SimpleKeyExpected | ErrorKind::UnknownAnchor => {
            let is_name = |character: char| character.is_ascii_alphanumeric() || matches!(character, '-' | '_');
            let rest = after.strip_prefix('*')?.trim_start_matches(is_name);
            rest.starts_with(':').then(|| format!("{} {rest}", &text[..text.len() - rest.len()]))
        }
        _ => None,
    }
}

/// In `[a:, b]` go-yaml reads the text `a:`, where YAML 1.2 sees the plain key `a`.
pub(super) fn quote_false_key(text: &str, key: Range<usize>) -> Option<String> {
    let rest = text.get(key.end..)?.trim_start().strip_prefix(':')?;
    if key.is_empty() || !rest.starts_with([',', ']', '}']) {
        return None;
    }
    let (before, scalar) = text[..text.len() - rest.len()].split_at_checked(key.start)?;
    Some(format!("{before}'{}'{rest}", scalar.replace('\'', "''")))
}

fn ends_inside_brackets(text: &str) -> bool {
    let error = Parser::new_from_str(text).find_map(Result::err);
    error.is_some_and(|error| matches!(error.kind(), ErrorKind::UnclosedFlowCollection { .. }))
}

/// Turns each `\'` of the double-quoted scalar that starts the text into `'`.
fn unescape_apostrophes(text: &str) -> Option<String> {
    let mut characters = text.strip_prefix('"')?.chars();
    let mut repaired = String::from('"');
    loop {
        match characters.next()? {
            '"' => break,
            '\\' => match characters.next()? {
                '\'' => repaired.push('\''),
                escaped => repaired.extend(['\\', escaped]),
            },
            character => repaired.push(character),
        }
    }
    repaired.push('"');
    repaired.push_str(characters.as_str());
    (repaired.len() < text.len()).then_some(repaired)
}
