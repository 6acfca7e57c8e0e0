//! One workload under one kind of fault after another. Each run must end converged and silent, with nothing wrongly
//! deleted, nothing out of order and no hook run twice.
//!
//! `HEADWAY_SEED` picks other faults, and `HEADWAY_RELEASES` makes the runs longer.

mod oracle;
pub mod restart;
mod run;
mod workload;

use std::time::Duration;

use headway_sandbox::faults::{Fault, SmallDisk};
use headway_sandbox::files;
use tokio::time::sleep;

use self::run::Run;
use crate::manifests::{config_map, hook};
use crate::waiting::eventually;
use crate::world::World;

scenarios![
    three_replicas_meet_every_fault_and_are_killed,
    writes_are_refused_or_their_replies_lost,
    watches_drop_stall_and_expire,
    the_process_is_killed_at_random,
    the_data_folder_is_wiped,
    the_data_folder_is_full,
    a_write_that_no_watch_reports_gives_a_stall_away,
    an_outage_of_all_writes_fails_no_sync,
    an_error_that_lasts_for_one_object_is_reported,
    a_kind_that_is_throttled_for_long_is_unknown,
];

const BAD_WRITES: [(Fault, f64); 6] = [
    (Fault::Conflict, 0.05),
    (Fault::Throttle, 0.03),
    (Fault::ServerError, 0.04),
    (Fault::LostRequest, 0.03),
    (Fault::LostReply, 0.06),
    (Fault::FalseError, 0.04),
];
const BAD_READS: [(Fault, f64); 6] = [
    (Fault::DroppedWatch, 0.1),
    (Fault::ExpiredWatch, 0.1),
    (Fault::StalledWatch, 0.05),
    (Fault::ExpiredList, 0.2),
    (Fault::FailedRead, 0.05),
    (Fault::ThrottledRead, 0.04),
];

/// Without a limit, a slow machine would do nothing but start.
const KILLS_IN_A_RELEASE: usize = 3;

async fn nothing_else() {
    sleep(Duration::from_millis(100)).await;
}

async fn writes_are_refused_or_their_replies_lost(w: &World) {
    let run = Run::new(w, 1).await;
    run.play(&BAD_WRITES, nothing_else).await;
    assert_eq!(run.proxy.impatient_writes(), [""; 0]);
}

async fn watches_drop_stall_and_expire(w: &World) {
    Run::new(w, 1).await.with_impatient_watches().play(&BAD_READS, nothing_else).await;
}

async fn the_process_is_killed_at_random(w: &World) {
    let (run, mut kills) = (Run::new(w, 1).await, 0);
    let mischief = async || {
        run.let_it_work(40).await;
        if kills < KILLS_IN_A_RELEASE * run.committed() {
            run.restart(0).await;
            kills += 1;
        }
    };
    run.play(&[], mischief).await;
    assert!(kills > 2, "only {kills} kills");
}

/// Once, two of them stay away until the third has taken over their shares, which it then hands back.
async fn three_replicas_meet_every_fault_and_are_killed(w: &World) {
    let run = Run::new(w, 3).await.with_impatient_watches().with_a_second_cluster().await;
    let (mut kills, mut has_taken_over) = (0, false);
    let mischief = async || {
        run.let_it_work(60).await;
        if run.committed() > 1 && !has_taken_over {
            let survivor = run.below(3);
            let others: Vec<usize> = (0..3).filter(|other| *other != survivor).collect();
            others.iter().for_each(|other| run.kill(*other));
            let is_alone = async || {
                let leases = w.objects().list("Lease", &w.home).await.unwrap();
                leases.iter().filter(|lease| lease["metadata"]["labels"]["headway/lease"] == "replica").count() == 1
            };
            run.until("the dead are evicted", is_alone).await;
            run.let_it_work(30).await;
            futures::future::join_all(others.iter().map(|other| run.restart(*other))).await;
            has_taken_over = true;
        } else if kills < run.committed() {
            run.restart(run.below(3)).await;
            kills += 1;
        }
    };
    run.play(&[&BAD_WRITES[..], &BAD_READS].concat(), mischief).await;
    assert!(has_taken_over && kills > 0);
}

/// Now all of it, and now half of its files, which is what anyone sees who looks during a wipe.
async fn the_data_folder_is_wiped(w: &World) {
    let (run, mut lost) = (Run::new(w, 1).await, 0);
    let mischief = async || {
        run.let_it_work(30).await;
        sleep(Duration::from_millis(run.below(1000) as u64)).await;
        let (is_whole, mut folders) = (run.below(2) == 0, vec![w.launch.data_dir()]);
        while let Some(folder) = folders.pop() {
            for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
                if entry.file_type().is_ok_and(|it| it.is_dir()) {
                    folders.push(entry.path());
                } else if is_whole || run.below(2) == 0 {
                    lost += usize::from(std::fs::remove_file(entry.path()).is_ok());
                }
            }
        }
        if is_whole {
            // The product may be making new files meanwhile.
            let _ = std::fs::remove_dir_all(w.launch.data_dir());
        }
    };
    run.play(&[], mischief).await;
    assert!(lost > 0);
}

async fn the_data_folder_is_full(w: &World) {
    let disk = match SmallDisk::over(&w.launch.data_dir()).await {
        Ok(disk) => disk,
        Err(error) => return crate::runner::skip(format!("it needs a tmpfs in a user namespace, but {error}")),
    };
    let (mut run, mut fillings) = (Run::new(w, 1).await, 0);
    run.wrapper = disk.entrance();
    let mischief = async || {
        // The first time, nothing fits until the product has said so. Later, a fetch or a render may get half way.
        if fillings == 0 {
            run.until("a release is deployed", async || w.exists("Job", "shop-migrate").await).await;
            disk.fill(0).unwrap();
            run.restart(0).await;
            // Where the newest commit was fetched in time, only the chart needs room.
            let names_it = async |app| w.conditions(app).await.contains("data folder");
            let is_named = async || names_it("shop").await || names_it("chart").await;
            run.until("a condition names the cause", is_named).await;
        } else {
            disk.fill(4096 * run.below(24) as u64).unwrap();
            sleep(Duration::from_millis(run.below(2000) as u64)).await;
        }
        disk.free().unwrap();
        fillings += 1;
        run.let_it_work(30).await;
    };
    run.play(&[], mischief).await;
    assert!(fillings > 0);
}

/// One hook, and then one ConfigMap, the requests for which meet these faults.
async fn small_run<'a>(w: &'a World, faults: &[(Fault, f64)]) -> Run<'a> {
    let run = Run::new(w, 1).await;
    w.commit(files!["web/a.yaml" => config_map("a", "1"), "web/b.yaml" => hook("b", "PreSync", "job")]).await;
    run.start().await;
    run.proxy.inject_into(&["configmaps"], faults);
    w.add_app("web").await;
    run
}

/// With the default setting, silence alone would take longer than `eventually` waits.
async fn a_write_that_no_watch_reports_gives_a_stall_away(w: &World) {
    let run = small_run(w, &[]).await;
    w.settle("web").await;

    run.proxy.strike_watches(Fault::StalledWatch);
    eventually("the stall", async || run.proxy.injected().contains_key(&Fault::StalledWatch)).await;
    w.settle_at("web", &w.commit(files!["web/a.yaml" => config_map("a", "2")]).await).await;
    w.delete("ConfigMap", "a").await;
    eventually("drift is seen again", async || w.value("a").await == "2").await;
}

async fn an_outage_of_all_writes_fails_no_sync(w: &World) {
    let run = small_run(w, &[(Fault::ServerError, 1.0)]).await;
    eventually("the first failure", async || w.log().contains("cannot write ConfigMap")).await;
    run.proxy.inject_into(&["configmaps", "applications"], &[(Fault::ServerError, 1.0)]);
    eventually("patience has run out", async || w.log().contains("cannot write the status")).await;
    run.proxy.inject(&[]);
    assert!(w.settle("web").await["operationState"]["retryCount"].is_null());
}

async fn an_error_that_lasts_for_one_object_is_reported(w: &World) {
    let run = small_run(w, &[(Fault::ServerError, 1.0)]).await;
    let message = async || w.status("web").await["operationState"]["message"].to_string();
    eventually("the server's words", async || message().await.contains("etcdserver")).await;
    run.proxy.inject(&[]);
    w.settle("web").await;
}

async fn a_kind_that_is_throttled_for_long_is_unknown(w: &World) {
    let run = small_run(w, &[]).await;
    w.settle("web").await;
    run.proxy.inject_into(&["configmaps"], &[(Fault::DroppedWatch, 1.0), (Fault::ThrottledRead, 1.0)]);
    eventually("the server's words", async || w.conditions("web").await.contains("too many requests")).await;
    run.proxy.inject(&[]);
    eventually("it recovers", async || !w.conditions("web").await.contains("too many requests")).await;
}
