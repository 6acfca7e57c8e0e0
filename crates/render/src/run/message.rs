//! A program's complaint, made fit for a status.

use super::scratch::INPUTS;

const HEAD_BYTES: usize = 500;
const TAIL_BYTES: usize = 1500;

/// Takes out the private folder `root`, and gives places in the layout their `names`.
pub(super) fn clean(stderr: &str, root: &str, names: &[(String, String)]) -> String {
    let inputs = format!("{root}/{INPUTS}");
    let mut places: Vec<(String, &str)> =
        names.iter().map(|(dest, name)| (format!("{inputs}/{dest}"), name.as_str())).collect();
    places.extend([(inputs, ""), (root.to_owned(), "")]);
    places.sort_by_key(|(path, _)| std::cmp::Reverse(path.len()));

    let lines = stderr.lines().map(str::trim_end).filter(|line| !line.is_empty());
    let lines = lines.filter(|line| !line.starts_with("# Warning: "));
    let mut text = without_helm_details(&lines.collect::<Vec<_>>().join("\n"));
    for (path, name) in places {
        let (folder, itself) = if name.is_empty() { (String::new(), ".") } else { (format!("{name}/"), name) };
        text = text.replace(&format!("{path}/"), &folder).replace(&path, itself);
    }
    text.retain(|letter| letter == '\n' || !letter.is_control());
    if text.len() <= HEAD_BYTES + TAIL_BYTES {
        return text;
    }
    // Programs put the outermost context first and the cause last.
    let (head, tail) = (text.floor_char_boundary(HEAD_BYTES), text.ceil_char_boundary(text.len() - TAIL_BYTES));
    format!("{} … {}", &text[..head], &text[tail..])
}

/// Kustomize follows helm's complaint with its whole command, and names a folder that differs in each run.
fn without_helm_details(text: &str) -> String {
    let parts = text.split_once(": unable to run: 'helm ").and_then(|(before, rest)| {
        rest.split_once("(is 'helm' installed?): ").map(|(_, after)| format!("{before}helm: {after}"))
    });
    let mut pieces = parts.as_deref().unwrap_or(text).split("kustomize-helm-");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| text + "kustomize-helm" + piece.trim_start_matches(|it: char| it.is_ascii_digit()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scratch_paths_go_and_the_cause_stays() {
        let names = [("repo".to_owned(), String::new()), ("repo/far".to_owned(), "$values".to_owned())];
        let clean = |text: &str| clean(text, "/data/r1", &names);
        let text = "'/data/r1/in/repo/web/a' is not in '/data/r1/in/repo'\n\n/data/r1/in/repo/far/b /data/r1/tmp/c\0\n";
        assert_eq!(clean(text), "'web/a' is not in '.'\n$values/b tmp/c");
        let long = clean(&format!("Error: {} the cause", "é".repeat(9000)));
        assert!(long.starts_with("Error: ") && long.ends_with(" the cause") && long.len() < 2010, "{long}");
    }
}
