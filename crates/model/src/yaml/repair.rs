//! Respells what go-yaml reads and YAML 1.2 forbids, at the place where the parser stopped.
//!
//! Only the parser knows whether a place is inside a scalar, so each repair costs another parse of the document.
//! No repair moves text to another line.

use granit_parser::{ErrorKind, ScanError};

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
        _ => None,
    }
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
