//! Cuts a text into documents by its lines, as kubectl does before it parses any.

pub(super) const BYTE_ORDER_MARK: char = '\u{FEFF}';

/// A part of a file, and the line that it starts on.
#[derive(Clone, Copy, Default)]
pub(super) struct Text<'a> {
    pub text: &'a str,
    pub line: usize,
}

enum Line {
    /// Blank, or a comment.
    Empty,
    Directive,
    /// `---`
    Start {
        has_content: bool,
    },
    /// `...`
    End,
    Content,
}

impl<'a> Text<'a> {
    pub fn advance(&mut self, bytes: usize) {
        let (passed, rest) = self.text.split_at(bytes);
        *self = Self { text: rest, line: self.line + count_line_breaks(passed.as_bytes()) };
    }

    /// Removes the next document, and returns it without the lines before it that say nothing.
    pub fn take_document(&mut self) -> Option<Self> {
        let first = loop {
            // Files that were joined each bring their own mark.
            self.text = self.text.trim_start_matches(BYTE_ORDER_MARK);
            let line = first_line(self.text)?;
            match classify(line) {
                Line::Empty | Line::End | Line::Start { has_content: false } => self.advance(line.len()),
                _ => break line,
            }
        };
        let mut awaits_start = matches!(classify(first), Line::Directive);
        let mut length = first.len();
        while let Some(line) = first_line(&self.text[length..]) {
            match classify(line) {
                Line::Start { .. } if awaits_start => awaits_start = false,
                Line::Start { .. } | Line::End => break,
                _ => {}
            }
            length += line.len();
        }
        let document = Self { text: &self.text[..length], line: self.line };
        self.advance(length);
        Some(document)
    }
}

/// With its line break.
fn first_line(text: &str) -> Option<&str> {
    let length = match text.bytes().position(|byte| matches!(byte, b'\n' | b'\r')) {
        Some(at) if text[at..].starts_with("\r\n") => at + 2,
        Some(at) => at + 1,
        None => text.len(),
    };
    (length > 0).then(|| &text[..length])
}

fn classify(line: &str) -> Line {
    let line = line.trim_start_matches(BYTE_ORDER_MARK);
    match (line.strip_prefix("---"), line.strip_prefix("...")) {
        (Some(rest), _) if says_nothing(rest) => Line::Start { has_content: false },
        (Some(rest), _) if rest.starts_with([' ', '\t']) => Line::Start { has_content: true },
        (_, Some(rest)) if says_nothing(rest) && !rest.starts_with('#') => Line::End,
        _ if line.starts_with('%') => Line::Directive,
        _ if says_nothing(line) => Line::Empty,
        _ => Line::Content,
    }
}

/// Whether the first line of the text is blank or a comment.
pub(super) fn says_nothing(text: &str) -> bool {
    matches!(text.trim_start_matches([' ', '\t']).bytes().next(), None | Some(b'#' | b'\r' | b'\n'))
}

/// LF, CRLF and a lone CR each count once.
pub(super) fn count_line_breaks(text: &[u8]) -> usize {
    let ends_line = |at: usize| text[at] == b'\n' || (text[at] == b'\r' && text.get(at + 1) != Some(&b'\n'));
    (0..text.len()).filter(|&at| ends_line(at)).count()
}
