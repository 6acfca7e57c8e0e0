//! The state of each Application, and a line for each change of it.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value;

#[derive(Default)]
pub struct Board(BTreeMap<String, Row>);

#[derive(PartialEq)]
struct Row {
    sync: String,
    health: String,
    revision: String,
    syncing: bool,
    /// Conditions, and why the last sync failed.
    problems: Vec<String>,
}

impl Board {
    /// Returns what to show, if anything changed.
    pub fn update(&mut self, name: &str, application: &Value) -> Option<String> {
        let row = Row::of(application);
        let line = (self.0.get(name) != Some(&row)).then(|| format!("{name:<12}{row}"));
        self.0.insert(name.to_owned(), row);
        line
    }

    pub fn remove(&mut self, name: &str) -> Option<String> {
        self.0.remove(name).map(|_| format!("{name:<12}deleted"))
    }

    /// A line for each of `expected` that is not Synced and Healthy, with its sync finished.
    pub fn unsettled(&self, expected: &[&str]) -> Vec<String> {
        let reason = |name: &&str| match self.0.get(*name) {
            Some(row) if row.sync == "Synced" && row.health == "Healthy" && !row.syncing => None,
            Some(row) => Some(format!("{name:<12}{row}")),
            None => Some(format!("{name:<12}does not exist")),
        };
        expected.iter().filter_map(reason).collect()
    }

    pub fn has_seen(&self, name: &str, commit: &str) -> bool {
        self.0.get(name).is_some_and(|row| commit.starts_with(&row.revision))
    }
}

impl Row {
    fn of(application: &Value) -> Self {
        let text = |value: &Value| value.as_str().unwrap_or("-").to_owned();
        let status = &application["status"];
        let operation = &status["operationState"];
        let phase = operation["phase"].as_str().unwrap_or_default();

        let conditions = status["conditions"].as_array().into_iter().flatten();
        let conditions = conditions.map(|each| format!("{}: {}", text(&each["type"]), text(&each["message"])));
        let failure =
            matches!(phase, "Failed" | "Error").then(|| format!("Sync failed: {}", text(&operation["message"])));
        let sync = &status["sync"];
        let revisions = sync["revisions"].as_array().map_or(std::slice::from_ref(&sync["revision"]), Vec::as_slice);
        Self {
            sync: text(&status["sync"]["status"]),
            health: text(&status["health"]["status"]),
            revision: revisions.iter().map(|revision| format!("{:.7}", text(revision))).collect::<Vec<_>>().join(" "),
            syncing: !application["operation"].is_null() || matches!(phase, "Running" | "Terminating"),
            problems: conditions.chain(failure).collect(),
        }
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { sync, health, revision, syncing, problems } = self;
        write!(f, "{sync:<11}{health:<13}{revision}{}", if *syncing { "  syncing" } else { "" })?;
        problems.iter().try_for_each(|problem| write!(f, "\n  ! {problem}"))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn application(sync: &str, health: &str) -> Value {
        json!({"status": {"sync": {"status": sync, "revision": "0123456789"}, "health": {"status": health}}})
    }

    #[test]
    fn only_changes_are_shown() {
        let mut board = Board::default();
        let mut web = application("Synced", "Healthy");
        assert_eq!(board.update("web", &web).unwrap(), "web         Synced     Healthy      0123456");
        web["status"]["reconciledAt"] = json!("2026-01-01T00:00:00Z");
        assert_eq!(board.update("web", &web), None);
        web["status"]["conditions"] = json!([{"type": "ComparisonError", "message": "a.yaml:3"}]);
        assert!(board.update("web", &web).unwrap().ends_with("! ComparisonError: a.yaml:3"));
    }

    #[test]
    fn whatever_is_absent_unhealthy_out_of_sync_or_busy_is_unsettled() {
        let mut board = Board::default();
        let mut busy = application("Synced", "Healthy");
        busy["operation"] = json!({"sync": {}});
        board.update("busy", &busy);
        board.update("good", &application("Synced", "Healthy"));
        board.update("ill", &application("Synced", "Degraded"));
        board.update("behind", &application("OutOfSync", "Healthy"));

        let reasons = board.unsettled(&["good", "ill", "behind", "busy", "absent"]);
        let names: Vec<_> = reasons.iter().filter_map(|reason| reason.split(' ').next()).collect();
        assert_eq!(names, ["ill", "behind", "busy", "absent"]);
    }
}
