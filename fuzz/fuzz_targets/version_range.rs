//! The input is a range and some versions, one a line. None makes a reader panic, and the answers agree.

#![no_main]

use headway_model::semver::{Constraint, Version, is_constraint};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (range, rest) = text.split_once('\n').unwrap_or((text, text));
    let versions: Vec<_> = rest.lines().take(4).filter_map(|line| Some((line, Version::parse(line)?))).collect();
    for (text, version) in &versions {
        assert!(!is_constraint(text));
        assert!(Constraint::parse(text).is_some_and(|itself| itself.matches(version)), "{text} is not in {text}");
        for (_, other) in &versions {
            assert_eq!(version.cmp(other), other.cmp(version).reverse());
            assert_eq!(version.cmp(other).is_eq(), version == other);
        }
    }
    if let Some(constraint) = Constraint::parse(range) {
        let matching = versions.iter().map(|(_, version)| version).filter(|version| constraint.matches(version));
        assert_eq!(constraint.highest(versions.iter().map(|(text, version)| (*text, version))), matching.max());
    }
});
