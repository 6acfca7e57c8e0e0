//! Prometheus' text format 0.0.4, which every version scrapes.

use std::fmt::Write;

const PART_BYTES: usize = 16 << 10;

/// Hands its text on in parts, so that no scrape is ever in memory whole.
pub struct Page<'a> {
    sink: &'a mut dyn FnMut(&str),
    text: String,
    /// The metric that samples belong to.
    name: &'static str,
}

impl<'a> Page<'a> {
    pub fn new(sink: &'a mut dyn FnMut(&str)) -> Self {
        Self { sink, text: String::new(), name: "" }
    }

    /// Begins a metric. All its samples must follow before the next begins.
    pub fn gauge(&mut self, name: &'static str, help: &str) -> &mut Self {
        self.begin(name, "gauge", help)
    }

    pub fn counter(&mut self, name: &'static str, help: &str) -> &mut Self {
        self.begin(name, "counter", help)
    }

    pub(crate) fn begin(&mut self, name: &'static str, kind: &str, help: &str) -> &mut Self {
        self.name = name;
        let _ = writeln!(self.text, "# HELP {name} {help}\n# TYPE {name} {kind}");
        self
    }

    /// The only sample of a metric without labels.
    pub fn value(&mut self, value: f64) {
        self.sample(&[], value);
    }

    /// The labels come in groups, so that callers need not join them.
    pub fn sample(&mut self, labels: &[&[(&str, &str)]], value: f64) {
        self.sample_of("", labels, value);
    }

    pub(crate) fn sample_of(&mut self, suffix: &str, labels: &[&[(&str, &str)]], value: f64) {
        self.text.extend([self.name, suffix]);
        let mut opening = "{";
        for &(name, text) in labels.iter().copied().flatten() {
            self.text.extend([opening, name, "=\""]);
            for character in text.chars() {
                match character {
                    '\\' | '"' => self.text.extend(['\\', character]),
                    '\n' => self.text.push_str("\\n"),
                    _ => self.text.push(character),
                }
            }
            self.text.push('"');
            opening = ",";
        }
        let closing = if opening == "," { "}" } else { "" };
        let _ = writeln!(self.text, "{closing} {value}");
        if self.text.len() >= PART_BYTES {
            (self.sink)(&self.text);
            self.text.clear();
        }
    }
}

impl Drop for Page<'_> {
    fn drop(&mut self) {
        (self.sink)(&self.text);
    }
}

#[cfg(test)]
pub(crate) fn text_of(write: impl FnOnce(&mut Page<'_>)) -> String {
    let mut text = String::new();
    write(&mut Page::new(&mut |part: &str| text.push_str(part)));
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_value_breaks_out_of_its_label() {
        let text = text_of(|page| page.gauge("up", "Up.").sample(&[&[("a", "x\"} 1\n\\")], &[("b", "")]], 0.5));
        assert_eq!(text, "# HELP up Up.\n# TYPE up gauge\nup{a=\"x\\\"} 1\\n\\\\\",b=\"\"} 0.5\n");
    }

    #[test]
    fn a_long_page_is_handed_on_in_parts() {
        let mut sizes = Vec::new();
        let mut sink = |part: &str| sizes.push(part.len());
        let mut page = Page::new(&mut sink);
        page.counter("n_total", "N.");
        (0..10_000).for_each(|_| page.value(1.0));
        drop(page);
        assert!(sizes.iter().all(|size| *size < 2 * PART_BYTES));
        assert_eq!(sizes.iter().sum::<usize>(), 41 + 10_000 * "n_total 1\n".len());
    }
}
