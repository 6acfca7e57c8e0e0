//! Kinds that run to completion.

use serde_json::Value;

use super::{Health, condition, degraded, healthy, progressing, suspended, text, unknown_phase, with_detail};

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
