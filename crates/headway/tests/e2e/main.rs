//! End-to-end scenarios: the real binary against one real control plane.
//!
//! To add one, write an `async fn(w: &World)` in the module of its topic and name it in that module's `scenarios!`.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[macro_use]
mod runner;

mod applications;
mod client;
mod manifests;
mod waiting;
mod world;

mod application_api;
mod apply;
mod argocd;
mod at_rest;
mod backup;
mod chaos;
mod check;
mod clusters;
mod command_line;
mod deletion;
mod demo;
mod deploy;
mod diffing;
mod economy;
mod faults;
mod generators;
mod grpc;
mod health;
mod hooks;
mod install;
mod late_watches;
mod limits;
mod logins;
mod manage;
mod metrics;
mod notifications;
mod old_crds;
mod order;
mod orphans;
mod permissions;
mod preview;
mod projects;
mod render;
mod replicas;
mod set_safety;
mod sets;
mod signatures;
mod sources;
mod sso;
mod sync_options;
mod takeover;
mod tls;
mod ui;
mod why;

fn main() -> std::process::ExitCode {
    runner::run(
        [
            chaos::restart::SCENARIOS,
            old_crds::SCENARIOS,
            chaos::SCENARIOS,
            ui::SCENARIOS,
            ui::benchmarks::SCENARIOS,
            deploy::SCENARIOS,
            apply::SCENARIOS,
            diffing::SCENARIOS,
            sync_options::SCENARIOS,
            deletion::SCENARIOS,
            faults::SCENARIOS,
            late_watches::SCENARIOS,
            hooks::SCENARIOS,
            notifications::SCENARIOS,
            logins::SCENARIOS,
            limits::SCENARIOS,
            metrics::SCENARIOS,
            permissions::SCENARIOS,
            grpc::SCENARIOS,
            grpc::methods::SCENARIOS,
            sso::SCENARIOS,
            sso::command_line::SCENARIOS,
            takeover::SCENARIOS,
            tls::SCENARIOS,
            manage::clusters::SCENARIOS,
            manage::details::SCENARIOS,
            manage::projects::SCENARIOS,
            manage::repositories::SCENARIOS,
            manage::sets::SCENARIOS,
            manage::trust::SCENARIOS,
            order::SCENARIOS,
            why::SCENARIOS,
            clusters::SCENARIOS,
            replicas::SCENARIOS,
            install::SCENARIOS,
            install::chart::SCENARIOS,
            orphans::SCENARIOS,
            at_rest::SCENARIOS,
            economy::SCENARIOS,
            sources::SCENARIOS,
            set_safety::SCENARIOS,
            sets::SCENARIOS,
            projects::SCENARIOS,
            signatures::SCENARIOS,
            application_api::changes::SCENARIOS,
            application_api::consequences::SCENARIOS,
            application_api::objects::SCENARIOS,
            application_api::proposals::SCENARIOS,
            render::SCENARIOS,
            health::SCENARIOS,
            health::admin::SCENARIOS,
            generators::SCENARIOS,
            preview::SCENARIOS,
            command_line::SCENARIOS,
            command_line::connecting::SCENARIOS,
            command_line::editing::SCENARIOS,
            argocd::SCENARIOS,
            argocd::expectations::SCENARIOS,
            sso::argocd::SCENARIOS,
            check::SCENARIOS,
            backup::SCENARIOS,
            demo::SCENARIOS,
        ]
        .concat(),
    )
}
