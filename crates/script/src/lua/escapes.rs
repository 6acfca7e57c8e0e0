//! gopher-lua reads an unknown escape such as `"\."` as the character alone, where Lua 5.2 refuses it.

/// The script without the backslashes that gopher-lua skips, and without a byte order mark.
pub(super) fn as_lua_52(script: &[u8]) -> Vec<u8> {
    let mut rest = script.strip_prefix("\u{feff}".as_bytes()).unwrap_or(script);
    let mut rewritten = Vec::with_capacity(rest.len());
    let mut quote = None;
    loop {
        let (skipped, kept) = match (quote, rest) {
            (_, []) => return rewritten,
            (Some(_), [b'\\', next, ..]) if next.is_ascii_digit() || b"abfnrtv\\\"'\r\n".contains(next) => (0, 2),
            (Some(_), [b'\\', _, ..]) => (1, 1),
            (Some(opening), [next, ..]) => {
                quote = quote.filter(|_| *next != opening);
                (0, 1)
            }
            (None, [opening @ (b'"' | b'\''), ..]) => {
                quote = Some(*opening);
                (0, 1)
            }
            (None, [b'-', b'-', comment @ ..]) => {
                let line = || comment.iter().take_while(|byte| !b"\r\n".contains(byte)).count();
                (0, 2 + long_bracket(comment).unwrap_or_else(line))
            }
            (None, _) => (0, long_bracket(rest).unwrap_or(1)),
        };
        rewritten.extend(rest.iter().skip(skipped).take(kept));
        rest = rest.get(skipped + kept..).unwrap_or_default();
    }
}

/// The length of the `[==[ … ]==]` with which `text` begins.
fn long_bracket(text: &[u8]) -> Option<usize> {
    let level = text.strip_prefix(b"[")?.iter().take_while(|byte| **byte == b'=').count();
    text.get(level + 1).filter(|byte| **byte == b'[')?;
    let closing = format!("]{}]", "=".repeat(level));
    let start = text.windows(closing.len()).position(|window| window == closing.as_bytes());
    Some(start.map_or(text.len(), |start| start + closing.len()))
}
