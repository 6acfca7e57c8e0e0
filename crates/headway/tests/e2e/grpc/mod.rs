//! gRPC and gRPC-Web: calls, streams, connections and frames.

pub mod client;
pub mod methods;
pub mod replies;

use std::io::Write;
use std::net::SocketAddr;
use std::process::Command;
use std::sync::Arc;

use headway_model::names::{annotation, label};
use headway_protocol::encode;
use headway_sandbox::artifacts::{Reply, WebServer};
use headway_sandbox::{Process, files};
use http_body_util::BodyExt;
use serde_json::{Value, json};

use crate::manifests::{Edit, config_map};
use crate::waiting::{eventually, seconds};
use crate::world::{NEVER, World};
use client::{Grpc, NATIVE, WEB, WEB_TEXT, frame, method, status};

scenarios![
    what_is_created_comes_back_and_streams_end_when_they_should,
    a_bad_request_gets_its_cause_and_the_server_goes_on,
    it_is_served_with_tls_and_below_a_root_path,
    logs_stream_to_their_end,
];

async fn log_in(w: &World, nobody: &Grpc) -> String {
    let credentials = json!({"username": "admin", "password": w.admin_password().await});
    nobody.ok("Session/Create", credentials).await["token"].as_str().unwrap().to_owned()
}

async fn admin(w: &World, media: &'static str) -> Grpc {
    Grpc::new(w.address(), media, &log_in(w, &Grpc::new(w.address(), media, "")).await)
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

async fn what_is_created_comes_back_and_streams_end_when_they_should(w: &World) {
    w.commit(files!["web/a.yaml" => config_map("web", "1")]).await;
    w.start_with(NEVER, &[]).await;
    // Together they are a list that is encoded by item, and sent in many parts.
    let values = json!({"on": false, "zero": 0, "list": [1.5, "é", {}], "filler": "x".repeat(100 << 10)});
    let spec = json!({
        "source": {"helm": {"valuesObject": values, "parameters": [{"name": "a", "value": "b", "forceString": true}]}},
        "syncPolicy": {"automated": {"enabled": false}, "retry": {"limit": -1, "backoff": {"factor": 2}}},
        "revisionHistoryLimit": 0,
    });
    for (name, media) in [("a", NATIVE), ("b", WEB), ("c", WEB_TEXT)] {
        let (admin, named) = (admin(w, media).await, json!({"name": w.full_name(name)}));
        let app = w.application(name).with(json!({"spec": spec})).annotated(annotation::SKIP_RECONCILE, "true");
        admin.ok("Application/Create", json!({"application": app, "validate": false})).await;
        assert!(admin.ok("Application/Get", named).await["spec"] == app["spec"], "{media}");
        assert!(w.app(name).await["spec"] == app["spec"], "{media}");
        let list = admin.ok("Application/List", json!({})).await;
        assert!(list["items"].as_array().unwrap().last().unwrap()["spec"] == app["spec"], "{media}");
        let missing = admin.call("Application/Get", json!({"name": "100%é", "project": ["default"]})).await;
        assert_eq!(missing, Err((5, "applications.argoproj.io \"100%25%C3%A9\" not found".into())));
    }

    let client = admin(w, NATIVE).await;
    for allowed in [json!([]), json!([{"group": "", "kind": "Secret", "name": "one"}])] {
        let metadata = json!({"name": "narrow", "namespace": w.home});
        let project = json!({"metadata": metadata, "spec": {"namespaceResourceWhitelist": allowed}});
        w.admin().await.ok("POST projects", json!({"project": project, "upsert": true})).await;
        // As Go's client sends it back.
        let seen = allowed.get(0).map(|_| json!([{"group": "", "kind": "Secret"}]));
        for name in ["Project/Update", "Project/Create"] {
            let changes = json!({"spec": {"description": name, "namespaceResourceWhitelist": seen}});
            client.ok(name, json!({"project": project.clone().with(changes), "upsert": true})).await;
            let stored = w.get_in(&w.home, "AppProject", "narrow").await;
            assert_eq!(stored["spec"], json!({"description": name, "namespaceResourceWhitelist": allowed}));
        }
    }

    w.add_app("web").await;
    let (web, mut left_open) = (json!({"name": w.full_name("web")}), Vec::new());
    for media in [NATIVE, WEB] {
        let (admin, watch) = (admin(w, media).await, method("Application/Watch"));
        w.settle("web").await;
        let mut events = admin.open(watch, &web).await;
        assert_eq!(events.next().await.unwrap()["type"], "ADDED");
        let seen = media.len().to_string();
        w.patch_app("web", json!({"metadata": {"labels": {"seen": seen}}})).await;
        while events.next().await.unwrap()["application"]["metadata"]["labels"]["seen"] != seen {}

        assert_eq!(admin.with("grpc-timeout", "300m").open(watch, &web).await.end().await.0, 4);
        admin.ok("Session/Delete", json!({})).await;
        left_open.push(events);
    }
    for mut events in left_open {
        assert_eq!(events.end().await.0, 16);
    }
    let metrics = w.client("").get("/metrics").await;
    let counted = r#"grpc_service="session.SessionService",grpc_method="Delete",grpc_code="OK"} 2"#;
    assert!(metrics.as_str().unwrap().contains(counted));

    let mut events = admin(w, NATIVE).await.open(method("Application/Watch"), &web).await;
    assert!(tokio::time::timeout(seconds(20), w.terminate()).await.unwrap().success());
    assert_eq!(events.end().await.0, 14);
}

async fn a_bad_request_gets_its_cause_and_the_server_goes_on(w: &World) {
    w.start_with(NEVER, &[]).await;
    let (get, create) = (method("Project/Get"), method("Project/Create"));
    let good = encode(get.request, &json!({"name": "default"})).unwrap();
    let bomb = frame(1, &gzip(&vec![0; 17 << 10]));
    for media in [NATIVE, WEB, WEB_TEXT] {
        let admin = admin(w, media).await;
        let zipping = admin.with("grpc-encoding", "gzip");
        let cases = [
            (&admin, get, Vec::new(), 3, "ends before"),
            (&admin, get, frame(0, &good)[..8].to_vec(), 3, "announces 9 bytes and has 3"),
            (&admin, get, frame(0, &good).repeat(2), 3, "one message"),
            (&admin, get, frame(7, &good), 3, "unknown flags"),
            (&admin, get, frame(0, &[0x0a, 0x7f, 0x01]), 3, "malformed"),
            (&admin, get, vec![0, 0xff, 0xff, 0xff, 0xff], 8, "over the limit of 16384 KiB"),
            (&admin, get, frame(1, &gzip(&good)), 3, "grpc-encoding"),
            (&zipping, get, frame(1, &good), 3, "not gzip"),
            (&zipping, method("Session/Create"), bomb.clone(), 8, "over the limit of 16 KiB"),
            (&admin.with("grpc-encoding", "snappy"), get, frame(0, &good), 12, "use gzip"),
            (&admin.with("grpc-timeout", "soon"), get, frame(0, &good), 3, "grpc-timeout"),
            (&admin.with("grpc-timeout", "0n"), get, frame(0, &good), 4, "deadline"),
            (&admin, method("Repository/GetWrite"), frame(0, &[]), 12, "does not implement"),
        ];
        for (client, method, frames, code, cause) in cases {
            // Nowhere else would `argocd --grpc-web` see it.
            let refusal = status(&client.send(method, frames).await.headers).unwrap();
            assert!(refusal.0 == code && refusal.1.contains(cause), "{media}, {cause}: {refusal:?}");
        }
        assert_eq!(status(admin.request("POST", "/no.Such/Method", Vec::new()).await.0.headers()).unwrap().0, 12);
        assert_eq!(admin.request("GET", &get.path, Vec::new()).await.0.status(), 405);

        let project = json!({"metadata": {"name": "long"}, "spec": {"sourceRepos": ["x".repeat(2000)]}});
        let message = encode(create.request, &json!({"project": project, "upsert": true})).unwrap();
        let mut answer = zipping.send(create, frame(1, &gzip(&message))).await;
        assert_eq!(answer.only().await.unwrap()["spec"], project["spec"]);
        let mut plain = admin.with("grpc-accept-encoding", "gzip").send(create, frame(0, &message)).await;
        plain.only().await.unwrap();
        assert_eq!((answer.was_compressed, plain.was_compressed), (true, false));
    }
    let native = admin(w, NATIVE).await;
    assert_eq!(native.send(create, frame(0, &vec![0; 17 << 20])).await.end().await.0, 8);
    for (client, expected) in [
        (Grpc { uses_http2: false, ..native.clone() }, 505),
        (Grpc { media: "application/grpc+json", ..native.clone() }, 415),
    ] {
        assert_eq!(client.request("POST", &get.path, frame(0, &good)).await.0.status(), expected);
    }
    assert_eq!(native.ok("Project/Get", json!({"name": "default"})).await["metadata"]["name"], "default");
}

async fn it_is_served_with_tls_and_below_a_root_path(w: &World) {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let data = json!({"tls.crt": made.cert.pem(), "tls.key": made.signing_key.serialize_pem()});
    let metadata = json!({"name": "argocd-server-tls", "namespace": w.home});
    w.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data})).await;
    w.configure_in("argocd-cmd-params-cm", &[("server.rootpath", "/argo")]).await;
    let mut serve = Command::new(&w.launch.binary);
    serve.args(["serve", "--namespace", &w.home, "--listen", "127.0.0.1:0", "--kubeconfig"]).arg(&w.launch.kubeconfig);
    serve.arg("--data-dir").arg(w.launch.data_dir());
    let _product = Process::spawn("headway serve", serve, &w.launch.log()).unwrap();
    let listening =
        |line: &str| serde_json::from_str::<Value>(line).ok()?["listen"].as_str()?.parse::<SocketAddr>().ok();
    let address = eventually("it listens", async || w.log().lines().find_map(listening)).await;

    let plain = Grpc::new(address, NATIVE, "");
    let is_serving = async || {
        let (response, _connection) = plain.request("POST", "/grpc.health.v1.Health/Check", frame(0, &[])).await;
        response.into_body().collect().await.unwrap().to_bytes() == frame(0, &[0x08, 0x01])
    };
    eventually("it is healthy", is_serving).await;
    eventually("it has the certificate", async || w.log().contains("loaded the server's certificate")).await;
    assert_eq!(plain.call("Version/Version", json!({})).await.unwrap_err().0, 9);
    let version = &method("Version/Version").path;
    assert_eq!(Grpc::new(address, WEB, "").request("POST", version, frame(0, &[])).await.0.status(), 307);

    let mut roots = rustls::RootCertStore::empty();
    roots.add(made.cert.der().clone()).unwrap();
    let config = rustls::ClientConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()));
    let config = config.with_safe_default_protocol_versions().unwrap().with_root_certificates(roots);
    let secure = Grpc { tls: Some(config.with_no_client_auth()), ..plain };
    let token = log_in(w, &secure).await;
    let user =
        async |client: Grpc| client.call("Session/GetUserInfo", json!({})).await.map(|mut it| it["username"].take());
    for (media, uses_http2, root_path) in
        [(NATIVE, true, ""), (NATIVE, true, "/argo"), (WEB, false, "/argo"), (WEB, true, "/argo")]
    {
        let client = Grpc { media, uses_http2, root_path, ..secure.clone() };
        assert_eq!(user(client.with("token", &token)).await, Ok(json!("admin")));
        assert_eq!(user(client.with("authorization", &format!("Bearer {token}"))).await, Ok(json!("admin")));
    }

    // As a browser, which has HTTP/2 and so sends no Host.
    let browser = Grpc { media: WEB, root_path: "/argo", ..secure }.with("cookie", &format!("argocd.token={token}"));
    assert_eq!(user(browser.with("origin", &format!("https://{address}"))).await, Ok(json!("admin")));
    assert_eq!(user(browser.with("origin", "https://other.example")).await.unwrap_err().0, 7);
    let page = Grpc { media: "application/json", ..browser }.with("origin", &format!("https://{address}"));
    let (stream, _connection) = page.request("GET", "/api/headway/v1/stream/overview", Vec::new()).await;
    assert!(stream.into_body().frame().await.unwrap().unwrap().into_data().unwrap().starts_with(b"{\"result\""));
    assert_eq!(page.request("DELETE", "/api/v1/session", Vec::new()).await.0.status(), 200);
    assert_eq!(Grpc { root_path: "", ..page }.request("GET", "/metrics", Vec::new()).await.0.status(), 200);
}

/// No container runs in the sandbox, so the destination is a stand-in that serves a Pod and its log.
async fn logs_stream_to_their_end(w: &World) {
    let cluster = WebServer::start().await.unwrap();
    let pod = format!("/api/v1/namespaces/{}/pods/a", w.namespace);
    for (path, reply) in [
        ("/version", json!({"gitVersion": "v1.34.0"})),
        ("/api", json!({})),
        ("/apis", json!({})),
        ("/api/v1", json!({"resources": [{"name": "pods", "kind": "Pod", "namespaced": true}]})),
        (pod.as_str(), json!({"metadata": {"name": "a", "namespace": w.namespace, "uid": "a"}})),
    ] {
        cluster.reply(path, Reply::json(reply));
    }
    cluster
        .put(&format!("{pod}/log"), (0..2000).map(|it| format!("2020-01-01T00:00:00.5Z {it}\n")).collect::<String>());
    let metadata = json!({"name": "stand-in", "namespace": w.home, "labels": {label::SECRET_TYPE: "cluster"}});
    let data = json!({"name": "stand-in", "server": cluster.url_of(""), "config": "{}"});
    w.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data})).await;
    let resources = [json!({"version": "v1", "kind": "Pod", "namespace": w.namespace, "name": "a"})];
    let changes = json!({"spec": {"destination": {"server": cluster.url_of("")}}, "status": {"resources": resources}});
    w.add_app_with("web", changes.annotated(annotation::SKIP_RECONCILE, "true")).await;
    w.start_with(NEVER, &[]).await;

    for media in [NATIVE, WEB] {
        let request = json!({"name": w.full_name("web")});
        let mut entries = admin(w, media).await.open(method("Application/PodLogs"), &request).await;
        for line in 0..2000 {
            let (at, exactly) = ("2020-01-01T00:00:00Z", "2020-01-01T00:00:00.5Z");
            let entry = json!({"content": line.to_string(), "podName": "a", "timeStamp": at, "timeStampStr": exactly, "last": false});
            assert_eq!(entries.next().await, Ok(entry));
        }
        assert_eq!(entries.only().await.unwrap()["last"], true);
    }
}
