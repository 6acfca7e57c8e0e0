//! Argo CD's two ways to make a name out of any text.

const MAX_DNS_NAME_BYTES: usize = 253;

/// A DNS name: lower case, with `-` for every character but `a-z`, `0-9` and `.`, and no `-` or `.` at either end.
pub fn normalize(text: &str) -> String {
    let lower = text.chars().flat_map(|character| character.to_lowercase().next());
    let safe = lower.map(|character| if matches!(character, 'a'..='z' | '0'..='9' | '.') { character } else { '-' });
    safe.take(MAX_DNS_NAME_BYTES).collect::<String>().trim_matches(['-', '.']).to_owned()
}

/// The words of the [`normalize`]d text, joined by `-`, in at most `max_length` bytes unless that is 0. With
/// `whole_words`, it is cut between words where it can be.
pub fn slugify(text: &str, max_length: usize, whole_words: bool) -> String {
    let name = normalize(text);
    let mut slug = name.split(['-', '.']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    if max_length > 0 && slug.len() > max_length {
        let last_gap = slug.bytes().take(max_length + 1).rposition(|byte| byte == b'-');
        slug.truncate(last_gap.filter(|_| whole_words).unwrap_or(max_length));
    }
    slug
}
