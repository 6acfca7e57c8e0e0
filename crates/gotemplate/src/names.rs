//! Argo CD's ways to make a name out of any text.

const MAX_DNS_NAME_BYTES: usize = 253;

/// A DNS name: lower case, with `-` for every character but `a-z`, `0-9` and `.`, and no `-` or `.` at either end.
pub fn normalize(text: &str) -> String {
    let lower = text.chars().flat_map(|character| character.to_lowercase().next());
    let safe = lower.map(|character| if matches!(character, 'a'..='z' | '0'..='9' | '.') { character } else { '-' });
    safe.take(MAX_DNS_NAME_BYTES).collect::<String>().trim_matches(['-', '.']).to_owned()
}

/// The template function `slugify`: the [`slug`] of the [`normalize`]d text.
pub fn slugify(text: &str, max_length: usize, whole_words: bool) -> String {
    slug(&normalize(text), max_length, whole_words)
}

/// The words of the text in lower-case ASCII, joined by `-`, in at most `max_length` bytes.
///
/// With `whole_words` it is cut between words where it can be, and a `max_length` of 0 sets no limit.
pub fn slug(text: &str, max_length: usize, whole_words: bool) -> String {
    let mut ascii = String::new();
    for character in text.trim().chars() {
        match character {
            '"' | '\'' | '’' | '\u{10000}'.. => {}
            '&' => ascii.push_str("and"),
            '@' => ascii.push_str("at"),
            '\0'..='\x7F' => ascii.push(character),
            _ => ascii.push_str(deunicode::deunicode_char(character).unwrap_or("-")),
        }
    }
    ascii.make_ascii_lowercase();
    if !whole_words {
        ascii.truncate(max_length);
    }
    let words = ascii.split(|character: char| !character.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut slug = words.collect::<Vec<_>>().join("-");
    if max_length > 0 && slug.len() > max_length {
        slug.truncate(slug.bytes().take(max_length + 1).rposition(|byte| byte == b'-').unwrap_or(max_length));
    }
    slug
}
