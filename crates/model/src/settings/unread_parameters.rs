//! The keys of `argocd-cmd-params-cm` that Headway has no use for, as opposed to those that it lacks.

use super::parameters::COMPONENTS;

/// Whole keys, or what follows a component's name. One that ends in a dot stands for all that begin with it.
const MEANINGLESS: &[&str] = &[
    // There is one process, and no Redis.
    "commit.server",
    "commitserver.",
    "redis.",
    "repo.server",
    "repo.server.",
    "grpc.",
    "reposerver.client.ca.path",
    "reposerver.disable.tls",
    "reposerver.listen.address",
    "reposerver.metrics.listen.address",
    "reposerver.streamed.",
    "reposerver.tls.",
    // Dex reads these itself.
    "dexserver.",
    // Nothing is cached for a time.
    "app.state.cache.expiration",
    "default.cache.expiration",
    "controller.cluster.cache.",
    "controller.metrics.cache.expiration",
    "controller.repo.error.grace.period.seconds",
    "reposerver.repo.cache.expiration",
    "reposerver.revision.cache.lock.timeout",
    "server.glob.cache.size",
    // Each Application and set has a task of its own, and Leases share them out.
    "applicationsetcontroller.concurrent.reconciliations.max",
    "applicationsetcontroller.enable.leader.election",
    "controller.hydration.processors",
    "controller.kubectl.parallelism.limit",
    "controller.operation.processors",
    "controller.sharding.algorithm",
    "controller.status.processors",
    "notificationscontroller.processors.count",
    "server.webhook.refresh.workers",
    "webhook.parallelism.limit",
    // Health is always in the status.
    "controller.resource.health.persist",
    "controller.self.heal.backoff.cooldown.seconds",
];

/// What Headway always does. Only the other value is lacking.
const ALWAYS: &[(&str, bool)] = &[
    ("applicationsetcontroller.enable.progressive.syncs", true),
    ("enable.git.submodule", true),
    ("hydrator.enabled", false),
    ("profile.enabled", false),
    ("reposerver.allow.oob.symlinks", false),
    ("server.enable.proxy.extension", false),
];

/// Argo CD's defaults, which its chart used to spell out. They ask for nothing.
const DEFAULTS: &[(&str, &str)] =
    &[("controller.ignore.normalizer.jq.timeout", "1s"), ("server.staticassets", "/shared/app")];

pub(super) fn is_meaningless(key: &str, value: &str) -> bool {
    let rest = key.split_once('.').filter(|(first, _)| COMPONENTS.contains(first)).map(|(_, rest)| rest);
    let fits = |pattern: &str| {
        [key].into_iter().chain(rest).any(|key| key == pattern || (pattern.ends_with('.') && key.starts_with(pattern)))
    };
    MEANINGLESS.iter().any(|pattern| fits(pattern))
        || DEFAULTS.contains(&(key, value))
        || ALWAYS.iter().any(|(pattern, always)| fits(pattern) && crate::parse_go_bool(value) == Some(*always))
}
