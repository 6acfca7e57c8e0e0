use futures::future::join_all;
use serde_json::{Value, json};

use super::pool;
use crate::lua::Request;
use crate::{Error, Pool};

fn request(open_libraries: bool) -> Request {
    let object = json!({"spec": {"replicas": 3, "none": null, "map": {}, "list": [], "items": [1, null, 2.5]}});
    Request { object: object.to_string(), parameters: [("to".into(), "5".into())].into(), open_libraries }
}

async fn run(pool: &Pool, script: &str) -> Result<Value, String> {
    pool.lua(script, request(true)).await.unwrap().outcome
}

#[tokio::test]
async fn scripts_behave_as_under_gopher_lua() {
    let cases = [
        ("return obj.spec", json!({"replicas": 3, "map": {}, "list": [], "items": [1, 2.5]})),
        ("return obj.spec.replicas .. '/' .. actionParams.to", json!("3/5")),
        ("return 1, 2", json!(2)),
        ("x = 1", json!(null)),
        ("return x", json!(null)),
        ("\u{feff}return {}", json!([])),
        ("for i = 1, 2 do if i == 1 then goto continue end do return i end ::continue:: end", json!(2)),
        (
            "-- it's\nreturn {'a\\.b\\x41\\65\\'', [=[\\.]]']=], --[[ \" ]] \"\\-\\\\\"}",
            json!(["a.bx41A'", "\\.]]'", "-\\"]),
        ),
        ("return {table.getn(obj.spec.items), table.maxn({[4] = 1}), unpack({7})}", json!([2, 4, 7])),
        (
            "return {tonumber('12e4') == nil, tonumber('1.5e1'), tonumber('ff', 16), tonumber(nil)}",
            json!([true, 15, 255]),
        ),
        (
            "return {tostring(2^53), tostring(1/3), tostring(0.1)}",
            json!(["9007199254740992", "0.3333333333333333", "0.1"]),
        ),
        ("return ('%v %03d %d %s %.1f%% %s'):format(true, 7, 2.5, nil, 1)", json!("true 007 2 nil 1.0% %!s(MISSING)")),
        ("local t = {1}; table.insert(t, 1, 0); table.remove(t, 9); return table.concat(t, ',', 1, 9)", json!("0,1")),
        (
            "local t = {2, 1, 2, 2, 3, 2}; table.sort(t, function(a, b) return a >= b end); return t",
            json!([3, 2, 2, 2, 2, 1]),
        ),
        (
            "local t, s = {'x', c = 1, a = 1, b = 1}, ''; for k in pairs(t) do s = s .. k; t.b = nil end; return s",
            json!("1ac"),
        ),
        ("return require('os').date('!%Y-%m-%dT%XZ %k', 86400)", json!("1970-01-02T00:00:00Z %k")),
        ("return os.time({year = '1970', month = 1, day = '02', hour = 0, isdst = true})", json!(86400)),
        ("return (('a.b'):gsub('(%.)', '%-%1%%%'))", json!("a%-.%%b")),
        ("return loadstring('return obj.spec.replicas')()", json!(3)),
    ];
    let pool = pool();
    for (script, expected) in cases {
        assert_eq!(run(&pool, script).await, Ok(expected), "{script}");
    }
}

#[tokio::test]
async fn an_error_names_its_line_and_cause() {
    let cases = [
        ("\nreturn obj.status.phase", "line 2: attempt to index field 'status'"),
        ("\n\nfor _ in pairs(obj.status) do end", "line 3: bad argument #1 to 'pairs'"),
        ("if true then", "line 1: 'end' expected"),
        ("error('no', 0)", "no"),
        ("error({})", "it raised a table"),
        ("local t = {}; t.t = t; return t", "its result holds a table that holds itself"),
        ("return {1, a = 2}", "its result holds a table with both"),
        ("return {[2] = 1}", "its result holds a list with a gap"),
        ("return {print}", "its result holds a function"),
        ("local function f() return 1 + f() end; f()", "line 1: stack overflow"),
        ("local s = 'x'; while true do s = s .. s end", "it needs more than 96 MiB"),
    ];
    let pool = pool();
    for (script, expected) in cases {
        let error = run(&pool, script).await.unwrap_err();
        assert!(error.starts_with(expected), "{script}: {error}");
    }
}

#[tokio::test]
async fn no_setting_opens_a_way_out() {
    let pool = pool();
    let ways = "return {io, debug, dofile, loadfile, package.loadlib, string.dump, os.execute, os.exit, os.remove,
        os.rename, os.tmpname, os.getenv('MIMALLOC_ARENA_RESERVE'), pcall(require, 'io') or nil, (load('\\27Lua'))}";
    assert_eq!(run(&pool, ways).await, Ok(json!([])));
    for script in ["return string.len('a')", "return ('a'):len()", "return math.pi", "return os.time()"] {
        let error = pool.lua(script, request(false)).await.unwrap().outcome.unwrap_err();
        assert!(error.ends_with("need useOpenLibs"), "{script}: {error}");
    }
}

#[tokio::test]
async fn reading_the_clock_is_noticed() {
    let pool = pool();
    for (call, expected) in [("time()", true), ("date('%c')", true), ("date('%c', 0)", false)] {
        let answer = pool.lua(&format!("return require('os').{call}"), request(false)).await.unwrap();
        assert_eq!((answer.outcome.is_ok(), answer.read_the_clock), (true, expected), "{call}");
    }
}

#[tokio::test]
async fn no_script_outlasts_its_time() {
    let scripts = [
        "while true do pcall(function() while true do end end) end",
        "while true do pcall(function() local s = 'x'; while true do s = s .. s end end) end",
        "return ('a'):rep(100):find(('.-'):rep(20) .. 'b')",
        "kept = setmetatable({}, {__gc = function() while true do end end})",
    ];
    let pool = pool();
    for answer in join_all(scripts.map(|script| pool.lua(script, request(true)))).await {
        assert!(matches!(answer, Err(Error::Time(_))), "{answer:?}");
    }
    assert_eq!(run(&pool, "return 1").await, Ok(json!(1)));
}

#[tokio::test]
async fn a_script_that_keeps_running_away_holds_one_worker_and_then_rests() {
    let (pool, finished) = (pool(), std::cell::Cell::new(0));
    let endless = (0..20).map(|_| async {
        let error = pool.lua("while true do end", request(false)).await.unwrap_err();
        finished.set(finished.get() + 1);
        error
    });
    let other = async { (run(&pool, "return 1").await, finished.get() < 20) };
    let (errors, other) = tokio::join!(join_all(endless), other);
    assert_eq!(other, (Ok(json!(1)), true));
    assert_eq!(errors.iter().filter(|error| !error.is_transient()).count(), 3);
    assert!(errors.iter().all(|error| error.to_string() == errors[0].to_string()));
}
