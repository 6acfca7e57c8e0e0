//! Templates that would hang the process, or exhaust its memory or its stack.

use std::rc::Rc;

use super::{data, render, render_with};
use crate::value::Value;
use crate::{ErrorKind, Limits, Options};

const SMALL: Limits = Limits { output_bytes: 64 << 10, steps: 50_000, allocated_bytes: 1 << 20 };

fn assert_stopped(text: &str, limits: Limits) {
    let outcome = render_with(text, &data(), &Options { limits, ..Options::default() }).map(|output| output.len());
    assert_eq!(outcome.clone().map_err(|error| error.kind), Err(ErrorKind::Limit), "{text:.200}: {outcome:?}");
}

/// Half of what a thread has by default, since the caller needs some too.
fn on_a_small_stack(test: fn()) {
    std::thread::Builder::new().stack_size(1 << 20).spawn(test).unwrap().join().unwrap();
}

#[test]
fn no_call_makes_something_huge() {
    let calls = [
        "repeat 9223372036854775807 `ab`",
        "until 9223372036854775807",
        "untilStep -9223372036854775808 9223372036854775807 1",
        "seq 9999999999",
        "indent 9999999999 `a`",
        "randAlpha 9999999999",
        "randBytes 9999999999",
        "printf `%9999999d` 1",
        "printf `%.99999f` 1.0",
        "replace `` $long $long",
        "join $long (until 9999)",
        "wrapWith 1 $long $long",
        "regexReplaceAll `` $long $long",
        "regexReplaceAll `.+` $long (repeat 999 `$0`)",
        "regexMatch `((a{999}){999}){999}` ``",
        "splitList `` $long",
        "mulf 1e300 1e300 1e300 1e300 1e300 1e300 1e300 1e300 1e300 1e300 1e300 1e300 1e300 1e300",
    ];
    for call in calls {
        assert_stopped(&format!("{{{{ $long := repeat 50000 `a` }}}}{{{{ $_ := {call} }}}}"), SMALL);
    }
}

#[test]
fn no_loop_runs_or_grows_for_ever() {
    let loops = [
        "{{ range 9223372036854775807 }}{{ end }}",
        "{{ range 9999 }}0123456789{{ end }}",
        "{{ $v := `a` }}{{ range 99 }}{{ $v = print $v $v }}{{ end }}",
        "{{ $v := `a` }}{{ range 999 }}{{ $v = b64enc $v }}{{ end }}",
        "{{ $v := list 1 }}{{ range 99 }}{{ $v = concat $v $v }}{{ end }}",
        "{{ range 99 }}{{ $_ := set $ (toString .) (repeat 50000 `a`) }}{{ end }}",
        "{{ $_ := until 9999 | uniq }}",
        "{{ $_ := printf (repeat 999 `%.1[1]s`) (repeat 50000 `a`) }}",
        "{{ $url := dict `opaque` `a` `path` (repeat 50000 `a`) }}{{ range 999 }}{{ $_ := urlJoin $url }}{{ end }}",
        "{{ range 9 }}{{ bcrypt `a` }}{{ end }}",
        "{{ define `a` }}{{ if . }}{{ template `a` sub . 1 }}{{ template `a` sub . 1 }}{{ end }}{{ end }}{{ template `a` 60 }}",
    ];
    loops.into_iter().for_each(|text| assert_stopped(text, SMALL));
}

const TRAVERSALS: [&str; 7] =
    ["$a", "toJson $a", "toPrettyJson $a", "toYaml $a", "deepCopy $a", "deepEqual $a $b", "mergeOverwrite $a $b"];

#[test]
fn a_value_that_shares_its_parts_is_not_expanded_without_end() {
    let doubled = "{{ $a := 1 }}{{ $b := 1 }}{{ range 60 }}{{ $a = dict 1 $a 2 $a }}{{ $b = dict 1 $b 2 $b }}{{ end }}";
    TRAVERSALS.into_iter().for_each(|call| assert_stopped(&format!("{doubled}{{{{ {call} }}}}"), SMALL));
}

#[test]
fn what_renderings_leave_in_the_data_counts_against_later_ones() {
    let (data, options) = (data(), Options { limits: SMALL, ..Options::default() });
    let succeeds = |text: &str| render_with(text, &data, &options).is_ok();
    assert!((0..50).all(|_| succeeds("{{ $_ := repeat 50000 `a` }}")));
    assert!(!(0..50).all(|key| succeeds(&format!("{{{{ $_ := set . `{key}` (repeat 50000 `a`) }}}}"))));
}

#[test]
fn a_map_that_contains_itself_is_freed() {
    let data = data();
    render_with("{{ $_ := set . `self` (list .) }}", &data, &Options::default()).unwrap();
    let Value::Map(root) = &data.root else { panic!() };
    let root = Rc::downgrade(root);
    drop(data);
    assert!(root.upgrade().is_none());
}

#[test]
fn deep_text_does_not_overflow_the_stack() {
    on_a_small_stack(|| {
        let shapes = [
            ("", "{{ if 1 }}", "", "{{ end }}", ""),
            ("", "{{ range 1 }}", "", "{{ end }}", ""),
            ("{{ ", "not (", "1", ")", " }}"),
        ];
        for (start, open, middle, close, end) in shapes {
            let nested = |depth| [start, &open.repeat(depth), middle, &close.repeat(depth), end].concat();
            render(&nested(99)).unwrap();
            assert_stopped(&nested(5000), Limits::default());
        }
        let branches = format!("{{{{ if 0 }}}}{}{{{{ else }}}}last{{{{ end }}}}", "{{ else if 0 }}".repeat(5000));
        assert_eq!(render(&branches).unwrap(), "last");
        assert_eq!(render(&format!("{{{{ 0{} }}}}", " | add1".repeat(5000))).unwrap(), "5000");
    });
}

#[test]
fn deep_calls_and_values_do_not_overflow_the_stack() {
    on_a_small_stack(|| {
        let cyclic = "{{ $a := dict }}{{ $b := dict }}{{ $_ := set $a `k` $a }}{{ $_ := set $b `k` $b }}";
        for call in TRAVERSALS {
            let last = format!("{{{{ if eq . 240 }}}}{cyclic}{{{{ {call} }}}}{{{{ end }}}}");
            let text =
                format!("{{{{ define `a` }}}}{last}{{{{ template `a` add1 . }}}}{{{{ end }}}}{{{{ template `a` 0 }}}}");
            assert!(render(&text).unwrap_err().message.contains("contains itself"), "{call}");
        }
        let parenthesized = format!("{{{{ {}1{} }}}}", "not (".repeat(90), ")".repeat(90));
        let pattern = format!("{{{{ regexMatch `{}a{}` `` }}}}", "(".repeat(29), ")*".repeat(29));
        for body in ["", &parenthesized, &pattern, "{{ repeat 120 `[` | fromJson }}"] {
            let again = "{{ range 1 }}{{ template `a` }}{{ end }}";
            assert_stopped(&format!("{{{{ define `a` }}}}{body}{again}{{{{ end }}}}{again}"), Limits::default());
        }
        render("{{ $v := 1 }}{{ range 20000 }}{{ $v = list (dict 1 $v) }}{{ end }}").unwrap();
    });
}
