//! The expression language, and data with functions in it.

use serde_json::json;

use crate::{Data, ErrorKind, Expression, Given, Options, Template, Unevaluated};

fn data() -> Data {
    let app = json!({
        "name": "shop-eu", "count": 3, "labels": {"a.example/tier": "web"}, "at": "2030-01-01T10:00:00Z",
        "items": [{"kind": "Job", "ok": true}, {"kind": "Pod", "ok": false}],
    });
    let first = |arguments: &[Option<String>]| arguments.first().cloned().flatten().ok_or("it takes a string");
    let parse = Given::function(move |it| Given::rfc3339(&first(it)?).ok_or_else(|| "no time".to_owned()));
    let time = Given::object([("Parse", parse), ("Now", Given::clock()), ("Minute", Given::duration(60_000_000_000))]);
    Data::of(Given::object([("app", Given::json(&app)), ("time", time), ("context", Given::texts([("a", "b")]))]))
}

fn options() -> Options {
    Options { now: "2030-01-01T10:07:30Z".parse().unwrap(), ..Options::default() }
}

fn print(text: &str) -> Result<String, Unevaluated> {
    Expression::parse("when", text).unwrap_or_else(|error| panic!("{text}: {error}")).print(&data(), &options())
}

#[test]
fn expressions_give_what_the_language_defines() {
    let cases = [
        ("1 + 2 * 3 - -4 % 3", "8"),
        ("7 / 2 + 2 ** 3 ** 0 + 0x10 + 1_000 + 5e-1", "1022"),
        ("app.count == 3.0 && app.count in 1..3 and not (app.count > 3)", "true"),
        ("!true == false", "true"),
        ("app.name not in ['a', \"b\",] && app.name not startsWith `x` || app.gone.field", "true"),
        ("app.name matches '^shop-(eu|us)$' and app.name contains 'p-e' and app.name endsWith 'eu'", "true"),
        ("app.labels['a.example/tier'] + '\\u00e9\\n'", "webé\n"),
        ("'a.example/tier' in app.labels and 'x' not in app.gone", "true"),
        ("app.gone?.a.b.c", "<nil>"),
        ("app.gone?.['a'] ?? 'none' /* why */ // and more", "none"),
        ("app.gone == nil ? app.name[-2:] : 'no'", "eu"),
        ("if app.count < 2 { 'few' } else if app.count < 5 { 'some' } else { 'many' }", "some"),
        ("any(app.items, {.kind == 'Job' && .ok}) && !all(app.items, .ok) && one(app.items, #.ok)", "true"),
        ("app.items | filter(!.ok) | map(.kind) | join(',') == 'Pod'", "true"),
        ("map(app.items, #index)", "[0 1]"),
        ("let last = app.items[-1]; [last.kind, len(app.name), {a: 1, 'b': nil}]", "[Pod 7 map[a:1 b:<nil>]]"),
        ("find(app.items, .kind == 'x')?.kind ?? count(app.items, .ok)", "1"),
        ("upper(trimPrefix(app.name, 'shop')) + split(app.name, '-')[0] + string(max(1, int('2')))", "-EUshop2"),
        ("replace(trim(' a-b '), '-', '+') + first(keys(app.labels)) + context.lacking", "a+ba.example/tier"),
        ("time.Now().Sub(time.Parse(app.at)).Minutes()", "7.5"),
        ("!time.Parse(app.at).Add(8 * time.Minute).Before(time.Now())", "true"),
        ("now() - date(app.at) > duration('7m') and now() - 8 * time.Minute < date('2030-01-01 10:00:00')", "true"),
        ("time.Now().Format('15:04') + time.Now().Weekday().String()", "10:07Tuesday"),
        ("[9 <= time.Now().Hour() < 17, 1 < 2 < 2, 3 > 2 >= 2 > 1 == true]", "[true false true]"),
        (
            "[sort(['b', 'a']), sort([1, 2.5, 2], 'desc'), take(1..9, 2), flatten([1, [[2], 3]])]",
            "[[a b] [2.5 2 1] [1 2] [1 2 3]]",
        ),
        ("app.items | sortBy(.kind, 'desc') | map(.kind)", "[Pod Job]"),
        ("[sum(1..3), sum(app.items, len(.kind)), sum([]), count([true, false])]", "[6 6 0 1]"),
        ("[reduce(1..4, #acc * #), reduce(app.items, {#acc + .kind}, '>')]", "[24 >JobPod]"),
        ("[mean([1, 2]), median([9, 1, 2]), median(1..4), min([3, 2], 4), max(1, 2.5)]", "[1.5 2 2.5 2 2.5]"),
        ("[findIndex(4..9, # > 4), findLastIndex(4..9, # < 7), findLast(4..9, # > 9)]", "[1 2 <nil>]"),
        ("groupBy(1..3, # % 2)", "map[0:[2] 1:[1 3]]"),
        ("fromPairs(toPairs(app.labels)) == app.labels", "true"),
        ("[indexOf('abab', 'b'), lastIndexOf('abab', 'b'), indexOf('a', 'x')]", "[1 3 -1]"),
        ("map([app.count, app.gone, app.items, '', now()], type(#))", "[int nil array string time.Time]"),
        ("time.Now().Truncate(60 * time.Minute).Format('15:04:05')", "10:00:00"),
        ("now().Round(time.Minute).Format('15:04 ') + now().Truncate(duration('168h')).Format('Mon')", "10:08 Mon"),
        (
            "let t = now().In(timezone('Australia/Sydney')); [t.Hour(), t.IsDST(), t.Location()]",
            "[21 true Australia/Sydney]",
        ),
        (
            "let d = duration('-90s'); [d.Round(time.Minute), d.Truncate(time.Minute), d.Abs().Milliseconds()]",
            "[-2m0s -1m0s 90000]",
        ),
    ];
    for (text, expected) in cases {
        assert_eq!(print(text).as_deref(), Ok(expected), "{text}");
    }
}

#[test]
fn a_failure_tells_a_missing_field_from_a_mistake() {
    for (text, met_a_gap) in
        [("app.gone.a", true), ("time.Parse(app.gone)", true), ("app.name > 1", false), ("app.name and true", false)]
    {
        assert_eq!(print(text).unwrap_err().met_a_gap, met_a_gap, "{text}");
    }
    for text in ["sort([1, 'a'])", "sort([1], 'up')", "reduce([], #)", "sum(['a'])", "now().In(timezone('Mars'))"] {
        assert!(print(text).is_err(), "{text}");
    }
    for text in ["", "a ==", "a b", "'a", "a.", "[1 2]", "a not + b", "nope(1)", "'\\d'", "1x", "a ? b", "/*", "@"] {
        assert!(Expression::parse("when", text).is_err(), "{text}");
    }
    let expression = Expression::parse("when", "let x = app.a; x == time.b").unwrap();
    assert_eq!(Vec::from_iter(expression.variables()), ["app", "time"]);
}

#[test]
fn no_expression_runs_away() {
    let doubled = format!("let a = repeat('x', 1000000); {} a", "let a = a + a; ".repeat(30));
    let chained = format!("{}1", "1 + ".repeat(900));
    let nested = "flatten(reduce(1..60, [#acc, #acc], []))";
    for text in [nested, "1..9223372036854775807", "let a = 1..999; all(a, all(a, all(a, true)))", &doubled, &chained] {
        assert_eq!(print(text).unwrap_err().error.kind, ErrorKind::Limit, "{text:.40}");
    }
    assert_eq!(print("len([reduce(1..90000, [#acc], [])[0]])").as_deref(), Ok("1"));
    for start in ["(", "[", "{", "-", "!", "a?", "len(", "2**", "a.b"] {
        assert_eq!(Expression::parse("when", &start.repeat(990)).is_err(), start != "a.b", "{start}");
    }
    let pieces = "app . ?. name ( ) [ ] { } , : ? # 1 -9223372036854775807 'é' .. % - * in any len time Now | nil";
    let (pieces, mut random): (Vec<_>, _) = (pieces.split(' ').collect(), fastrand::Rng::with_seed(1));
    let mut evaluated = 0;
    for _ in 0..20_000 {
        let text: Vec<_> = (0..random.usize(1..8)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        if let Ok(expression) = Expression::parse("when", &text.join(" ")) {
            evaluated += usize::from(expression.print(&data(), &options()).is_ok());
        }
    }
    assert!(evaluated > 100);
}

#[test]
fn a_template_calls_the_functions_of_its_data() {
    let (data, text) =
        (data(), "{{ ((call .time.Now).Sub (.app.at | call .time.Parse)) }} {{ (.time.Parse .app.at).Year }}");
    assert!(!data.has_read_the_clock());
    assert_eq!(Template::parse("t", text).unwrap().render(&data, &options()).unwrap(), "7m30s 2030");
    assert!(data.has_read_the_clock());
}
