//! One run: the workload, a product behind a fault proxy, and the verdict.

use std::cell::{Cell, RefCell};
use std::ffi::OsString;
use std::panic::{AssertUnwindSafe, resume_unwind};
use std::time::{Duration, Instant};

use futures::FutureExt;
use headway_sandbox::faults::{Fault, FaultProxy};
use headway_sandbox::{AuditMark, Launch, Product, User};
use jiff::Timestamp;
use serde_json::json;
use tokio::time::sleep;

use super::oracle::{self, Deeds};
use super::workload::{self, RETIRED, name_of, release_of};
use crate::clusters::register;
use crate::waiting::seconds;
use crate::world::{OFTEN, World};

const SEED: &str = "HEADWAY_SEED";
const RELEASES: &str = "HEADWAY_RELEASES";
/// Only a failing run waits this long.
const DEADLINE: Duration = seconds(150);
const INTERVAL: Duration = Duration::from_millis(250);
/// Several polls of the repository.
const SILENCE: Duration = seconds(3);
/// The next commit comes when one of these has the last, and so in the middle of one sync or another.
const MILESTONES: [(&str, &str); 5] = [
    ("Job", "shop-migrate"),
    ("Deployment", "shop-db"),
    ("Deployment", "shop-web"),
    ("Job", "staging-migrate"),
    ("Deployment", "prod"),
];

pub struct Run<'a> {
    pub w: &'a World,
    pub proxy: FaultProxy,
    /// The product is started under this command.
    pub wrapper: Vec<OsString>,
    /// Held by whoever stops the API server, and by the run while it needs it.
    pub api_server: tokio::sync::Mutex<()>,
    seed: u64,
    releases: u32,
    staging_cluster: &'static str,
    /// For what a scenario does to the product. The pace of the commits has dice of its own.
    random: RefCell<fastrand::Rng>,
    user: User,
    began: AuditMark,
    replicas: Vec<(Launch, RefCell<Option<Product>>)>,
    deeds: RefCell<Deeds>,
    is_ending: Cell<bool>,
}

fn setting<T: std::str::FromStr>(name: &str, default: T) -> T {
    std::env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

impl<'a> Run<'a> {
    pub async fn new(w: &'a World, replicas: usize) -> Self {
        let seed = setting(SEED, 1);
        let proxy = FaultProxy::start(&w.sandbox.endpoint(), seed).await.unwrap();
        let user = w.sandbox.add_recorded_user(&format!("{}-recorded", w.namespace)).await.unwrap();
        let kubeconfig = w.launch.folder.join("proxy.kubeconfig");
        proxy.write_kubeconfig(&user, &kubeconfig).unwrap();
        let replica = |number| {
            let folder = if number == 0 { w.launch.folder.clone() } else { w.launch.folder.join(format!("{number}")) };
            (Launch { kubeconfig: kubeconfig.clone(), folder, ..w.launch.clone() }, RefCell::default())
        };
        Self {
            w,
            proxy,
            wrapper: Vec::new(),
            api_server: ().into(),
            seed,
            releases: setting(RELEASES, 4).max(RETIRED.1),
            staging_cluster: "in-cluster",
            random: fastrand::Rng::with_seed(!seed).into(),
            began: user.mark(),
            user,
            replicas: (0..replicas).map(replica).collect(),
            deeds: RefCell::default(),
            is_ending: false.into(),
        }
    }

    /// Lets the product give up a silent watch sooner than after the 90 s that no test should wait.
    pub fn with_impatient_watches(mut self) -> Self {
        self.wrapper.extend(["env", "HEADWAY_WATCH_SILENCE_SECONDS=4"].map(Into::into));
        self
    }

    /// Sends the rollout's middle step to the same server by another name, and so to a share of its own.
    pub async fn with_a_second_cluster(mut self) -> Self {
        self.staging_cluster = "far";
        let config = json!({"bearerToken": self.user.token()}).to_string();
        register(self.w, self.staging_cluster, json!({"server": self.proxy.url(), "config": config})).await;
        self
    }

    /// Commits the releases under these faults, while `mischief` is called again and again. Then judges the run.
    pub async fn play(&self, faults: &[(Fault, f64)], mut mischief: impl AsyncFnMut()) {
        let story = async {
            self.start().await;
            self.proxy.inject(faults);
            let disturb = async {
                while !self.is_ending.get() {
                    mischief().await;
                }
            };
            let (commit, ()) = tokio::join!(self.publish(), disturb);
            self.converge(&commit).await;
            self.heal_drift(&commit).await;
            let has_happened = |(fault, _): &(Fault, f64)| self.proxy.injected().contains_key(fault);
            self.until("each fault has happened", async || faults.iter().all(has_happened)).await;
            self.proxy.inject(&[]);
            self.fall_silent().await;
            assert_eq!(self.broken_promises(), [""; 0]);
        };
        if let Err(panic) = AssertUnwindSafe(story).catch_unwind().await {
            let (seed, releases, injected) = (self.seed, self.releases, self.proxy.injected());
            let broken = self.broken_promises().join("\n");
            crate::runner::add_to_report(&format!("Repeat with {SEED}={seed} {RELEASES}={releases}"));
            crate::runner::add_to_report(&format!("Injected: {injected:?}\nSo far:\n{broken}"));
            for (launch, _) in self.replicas.iter().skip(1) {
                crate::runner::add_to_report(&format!("--- The log of a further replica ends\n{}", launch.log_tail()));
            }
            resume_unwind(panic);
        }
    }

    pub async fn start(&self) {
        self.w.configure(&[("timeout.reconciliation", OFTEN), ("timeout.reconciliation.jitter", "0s")]).await;
        futures::future::join_all((0..self.replicas.len()).map(|number| self.restart(number))).await;
    }

    /// Kills a replica if it runs, and starts it on the same data folder.
    pub async fn restart(&self, number: usize) {
        self.kill(number);
        let (launch, product) = &self.replicas[number];
        product.replace(Some(launch.start_under(&self.wrapper).await.unwrap_or_else(|error| panic!("{error}"))));
    }

    pub fn kill(&self, number: usize) {
        let status = self.replicas[number].1.take().and_then(|old| old.process.status());
        assert_eq!(status, None, "headway serve stopped by itself");
    }

    pub fn below(&self, limit: usize) -> usize {
        self.random.borrow_mut().usize(..limit)
    }

    /// Waits for some more writes, or for a few seconds without. So faults come at the product's own pace.
    pub async fn let_it_work(&self, most_writes: usize) {
        let _ = tokio::time::timeout(seconds(5), self.proxy.after_writes(1 + self.below(most_writes))).await;
    }

    /// How many releases have been committed.
    pub fn committed(&self) -> usize {
        self.deeds.borrow().commits.len()
    }

    /// Returns the last commit.
    async fn publish(&self) -> String {
        let (w, mut random, mut commit) = (self.w, fastrand::Rng::with_seed(self.seed), String::new());
        for release in 1..=self.releases {
            self.deeds.borrow_mut().commits.push(Timestamp::now());
            commit = workload::commit(w, release).await;
            if release == 1 {
                workload::add_applications(w, self.staging_cluster).await;
            } else if release == RETIRED.1 {
                let _up = self.api_server.lock().await;
                self.until("the doomed Application is deployed", async || w.phase(RETIRED.0).await == "Succeeded")
                    .await;
                self.deeds.borrow_mut().retired = Some(Timestamp::now());
                w.delete_app(RETIRED.0).await;
            }
            let (kind, name) = random.choice(MILESTONES).unwrap();
            let has_arrived = async || {
                let _up = self.api_server.lock().await;
                release_of(&w.get(kind, name).await) == Some(release)
            };
            self.until(&format!("{name} has release {release}"), has_arrived).await;
            sleep(Duration::from_millis(random.u64(..1000))).await;
        }
        self.is_ending.set(true);
        commit
    }

    async fn converge(&self, commit: &str) {
        self.until_none("converged", async || oracle::differences(self.w, self.releases, commit).await).await;
    }

    /// Shows that no watch has been left stale.
    async fn heal_drift(&self, commit: &str) {
        let kept = workload::declared(self.releases).filter(|it| it["kind"] == "ConfigMap" && release_of(it).is_some());
        for object in kept.step_by(3) {
            self.w.patch("ConfigMap", name_of(&object), json!({"metadata": {"labels": {"release": "0"}}})).await;
        }
        self.converge(commit).await;
    }

    /// The last Events may still be on their way, so the first stretch need not be the silent one.
    async fn fall_silent(&self) {
        let writes = async || {
            let mark = self.user.mark();
            sleep(SILENCE).await;
            self.user.writes_since(mark).unwrap().iter().map(ToString::to_string).collect()
        };
        self.until_none("silent", writes).await;
    }

    fn broken_promises(&self) -> Vec<String> {
        oracle::broken_promises(self.w, &self.user.history_since(self.began).unwrap(), &self.deeds.borrow())
    }

    pub async fn until(&self, what: &str, check: impl AsyncFn() -> bool) {
        self.until_none(what, async || if check().await { Vec::new() } else { vec!["no".to_owned()] }).await;
    }

    async fn until_none(&self, what: &str, obstacles: impl AsyncFn() -> Vec<String>) {
        let began = Instant::now();
        loop {
            let mut products = self.replicas.iter().map(|(_, product)| product.borrow().as_ref()?.process.status());
            assert_eq!(products.find_map(|status| status), None, "headway serve stopped by itself");
            let obstacles = obstacles().await;
            if obstacles.is_empty() {
                return;
            }
            assert!(began.elapsed() < DEADLINE, "not within {DEADLINE:?}: {what}: {obstacles:#?}");
            sleep(INTERVAL).await;
        }
    }
}
