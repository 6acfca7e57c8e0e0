//! Kinds that run to completion.

use jiff::Timestamp;
use serde_json::Value;

use super::{Health, condition, degraded, healthy, items, progressing, suspended, text, unknown_phase, with_detail};

pub(super) fn job(job: &Value) -> Health {
    // A Job that was resumed keeps `Suspended=False`, which says nothing about its outcome.
    let holds = |condition_type| condition(job, condition_type)["status"] == "True";
    if holds("Failed") {
        degraded(with_detail("The Job failed", &condition(job, "Failed")["message"]))
    } else if holds("Suspended") {
        suspended("The Job is suspended")
    } else if holds("Complete") {
        healthy()
    } else {
        progressing("Waiting for the Job to finish")
    }
}

/// Only the last run counts, and only once it is over. Nothing waits for a run, which may be days away.
pub(super) fn cron_job(cron_job: &Value) -> Health {
    let status = &cron_job["status"];
    let time = |field: &str| text(&status[field]).parse::<Timestamp>().ok();
    let is_idle = items(&status["active"]).is_empty() && cron_job["spec"]["suspend"] != true;
    match (time("lastSuccessfulTime"), time("lastScheduleTime")) {
        (Some(succeeded), Some(started)) if is_idle && succeeded < started => degraded("The last run did not succeed"),
        _ => healthy(),
    }
}

pub(super) fn workflow(workflow: &Value) -> Health {
    let status = &workflow["status"];
    match text(&status["phase"]) {
        "" | "Pending" => progressing("Waiting for the Workflow to start"),
        "Running" => progressing("Waiting for the Workflow to finish"),
        "Succeeded" => healthy(),
        "Failed" | "Error" => degraded(with_detail("The Workflow failed", &status["message"])),
        phase => unknown_phase(phase),
    }
}
