//! The functions under `time`, `strings`, `sync` and `repo`.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use headway_gotemplate::Given;
use headway_model::application::Application;
use serde_json::{Value, json};

use crate::scene::{Answer, Question, Witness};

const DURATIONS: [(&str, i64); 6] = [
    ("Nanosecond", 1),
    ("Microsecond", 1_000),
    ("Millisecond", 1_000_000),
    ("Second", 1_000_000_000),
    ("Minute", 60_000_000_000),
    ("Hour", 3_600_000_000_000),
];
const LAYOUTS: [(&str, &str); 16] = [
    ("Layout", "01/02 03:04:05PM '06 -0700"),
    ("ANSIC", "Mon Jan _2 15:04:05 2006"),
    ("UnixDate", "Mon Jan _2 15:04:05 MST 2006"),
    ("RubyDate", "Mon Jan 02 15:04:05 -0700 2006"),
    ("RFC822", "02 Jan 06 15:04 MST"),
    ("RFC822Z", "02 Jan 06 15:04 -0700"),
    ("RFC850", "Monday, 02-Jan-06 15:04:05 MST"),
    ("RFC1123", "Mon, 02 Jan 2006 15:04:05 MST"),
    ("RFC1123Z", "Mon, 02 Jan 2006 15:04:05 -0700"),
    ("RFC3339", "2006-01-02T15:04:05Z07:00"),
    ("RFC3339Nano", "2006-01-02T15:04:05.999999999Z07:00"),
    ("Kitchen", "3:04PM"),
    ("Stamp", "Jan _2 15:04:05"),
    ("StampMilli", "Jan _2 15:04:05.000"),
    ("StampMicro", "Jan _2 15:04:05.000000"),
    ("StampNano", "Jan _2 15:04:05.000000000"),
];
const MAX_TEXT_BYTES: usize = 1 << 20;

/// A function of exactly so many strings.
fn of_texts<const COUNT: usize>(body: impl Fn([&str; COUNT]) -> Result<Given, String> + 'static) -> Given {
    Given::function(move |arguments| {
        let texts: Option<Vec<&str>> = arguments.iter().map(Option::as_deref).collect();
        let texts = texts.and_then(|texts| <[&str; COUNT]>::try_from(texts).ok());
        body(texts.ok_or_else(|| format!("the function takes {COUNT} string(s); check that the field exists"))?)
    })
}

fn on_text(change: fn(&str) -> String) -> Given {
    of_texts::<1>(move |[text]| Ok(Given::text(&change(text))))
}

pub(crate) fn time() -> Given {
    let parse = of_texts::<1>(|[text]| Given::rfc3339(text).ok_or_else(|| "the text is no time of RFC 3339".into()));
    let durations = DURATIONS.map(|(name, nanoseconds)| (name, Given::duration(nanoseconds)));
    let layouts = LAYOUTS.map(|(name, layout)| (name, Given::text(layout)));
    Given::object([("Now", Given::clock()), ("Parse", parse)].into_iter().chain(durations).chain(layouts))
}

pub(crate) fn strings() -> Given {
    let replace = of_texts::<3>(|[text, old, new]| match text.matches(old).count().saturating_mul(new.len()) {
        ..=MAX_TEXT_BYTES => Ok(Given::text(&text.replace(old, new))),
        _ => Err(format!("the result has more than {MAX_TEXT_BYTES} bytes")),
    });
    Given::object([
        ("ReplaceAll", replace),
        ("ToUpper", on_text(str::to_uppercase)),
        ("ToLower", on_text(str::to_lowercase)),
    ])
}

pub(crate) fn sync(app: Option<Arc<Application>>) -> Given {
    // The first argument is the Application, and there is only this one.
    let info_item = Given::function(move |arguments| {
        let [_, Some(name)] = arguments else { return Err("it takes the Application and a name".to_owned()) };
        let operation =
            app.as_ref().and_then(|app| app.operation.as_deref().or(app.operation_state().map(|it| &it.operation)));
        named(&json!(operation)["info"], name, "value").map(Given::text).ok_or_else(|| "there is no such item".into())
    });
    Given::object([("GetInfoItem", info_item)])
}

pub(crate) fn repo(app: Option<Arc<Application>>, witness: &Rc<Witness>) -> Given {
    let (for_commits, for_details, also_app) = (witness.clone(), witness.clone(), app.clone());
    let commit =
        move |[sha]: [&str; 1]| for_commits.ask(Question::Commit(sha.into())).map(|it| show(it, app.as_deref()));
    let details = move |[]: [&str; 0]| for_details.ask(Question::Details).map(|it| show(it, also_app.as_deref()));
    Given::object([
        ("RepoURLToHTTPS", on_text(to_https)),
        ("FullNameByRepoURL", on_text(full_name)),
        ("QueryEscape", on_text(query_escape)),
        ("GetCommitMetadata", of_texts(commit)),
        ("GetAppDetails", of_texts(details)),
    ])
}

fn show(answer: &Answer, app: Option<&Application>) -> Given {
    match answer {
        Answer::Commit { author, message, date, tags } => Given::object([
            ("Author", Given::text(author)),
            ("Message", Given::text(message)),
            ("Date", Given::time(*date)),
            ("Tags", Given::json(&json!(tags))),
        ]),
        Answer::Details { tool, value_files, values, parameters, images } => {
            let given = json!(app.and_then(|app| app.spec.sources().first()?.helm.as_ref()));
            let if_tool = |name: &str, details: Given| if tool == name { details } else { Given::json(&Value::Null) };
            Given::object([
                ("Type", Given::text(tool)),
                ("Helm", if_tool("Helm", helm(given, value_files, values, parameters))),
                ("Kustomize", if_tool("Kustomize", Given::json(&json!({"Images": images})))),
                ("Directory", if_tool("Directory", Given::object([]))),
            ])
        }
    }
}

/// `given` is the source's `helm`.
fn helm(given: Value, value_files: &[String], values: &str, parameters: &BTreeMap<String, String>) -> Given {
    let listed = |list: &str, field: &str, shown: &str| -> Vec<Value> {
        given[list].as_array().into_iter().flatten().map(|it| json!({"Name": it["name"], shown: it[field]})).collect()
    };
    let spec = json!({
        "Name": "",
        "ValueFiles": value_files,
        "Values": values,
        "Parameters": parameters.iter().map(|(name, value)| json!({"Name": name, "Value": value})).collect::<Vec<_>>(),
        "FileParameters": listed("fileParameters", "path", "Path"),
    });
    let overrides = Given::json(&listed("parameters", "value", "Value").into());
    let (defaults, files) = (parameters.clone(), given["fileParameters"].clone());
    let value_by_name = of_texts::<1>(move |[name]| {
        let value = named(&given["parameters"], name, "value").or(defaults.get(name).map(String::as_str));
        Ok(Given::text(value.unwrap_or_default()))
    });
    let path_by_name = of_texts::<1>(move |[name]| Ok(Given::text(named(&files, name, "path").unwrap_or_default())));
    // Argo CD's documentation has the fields here, and its code below `HelmAppSpec`.
    let fields = spec.as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), Given::json(value)));
    Given::object(fields.chain([
        ("HelmAppSpec", Given::json(&spec)),
        ("HelmParameterOverrides", overrides),
        ("GetParameterValueByName", value_by_name),
        ("GetFileParameterPathByName", path_by_name),
    ]))
}

fn named<'a>(list: &'a Value, name: &str, field: &str) -> Option<&'a str> {
    list.as_array()?.iter().find(|item| item["name"] == name)?[field].as_str()
}

/// Also of the short form of SSH, `user@host:path`.
fn host_and_path(url: &str) -> (&str, &str) {
    let (authority, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/').unwrap_or((rest, "")),
        None => url.split_once(':').unwrap_or(("", url)),
    };
    (authority.rsplit('@').next().unwrap_or(authority), path.trim_start_matches('/'))
}

fn to_https(url: &str) -> String {
    let (host, path) = host_and_path(url);
    format!("https://{host}{}{path}", if path.is_empty() { "" } else { "/" })
}

fn full_name(url: &str) -> String {
    let (_, path) = host_and_path(url);
    let parts = path.strip_suffix(".git").unwrap_or(path).split('/').filter(|part| !part.is_empty());
    parts.take(2).collect::<Vec<_>>().join("/")
}

fn query_escape(text: &str) -> String {
    // Go's set of plain characters differs from that of forms in these two.
    url::form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>().replace('*', "%2A").replace("%7E", "~")
}
