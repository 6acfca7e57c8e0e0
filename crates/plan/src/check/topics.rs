//! The kinds of findings, in the order of a report. Their names are in the JSON output, and do not change.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    Change,
    Unchecked,
    /// Worth knowing, and no reason not to switch.
    Note,
}

macro_rules! topics {
    ($($name:ident: $effect:ident, $title:literal, $remedy:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum Topic {
            $($name,)*
        }

        impl Topic {
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            pub fn effect(self) -> Effect {
                match self {
                    $(Self::$name => Effect::$effect,)*
                }
            }

            pub fn title(self) -> &'static str {
                match self {
                    $(Self::$name => $title,)*
                }
            }

            pub fn remedy(self) -> &'static str {
                match self {
                    $(Self::$name => $remedy,)*
                }
            }
        }
    };
}

topics! {
    Deletion: Change, "Deletions that Headway would go on with",
        "Let Argo CD finish them. To keep an Application's objects, remove its finalizers.";
    Revival: Change, "Applications that could start Argo CD again",
        "Set the destination of each to https://kubernetes.default.svc, by which Headway knows its own cluster.";
    SetChange: Change, "Applications that ApplicationSets would write",
        "Compare with `headway appset generate`. To hold every set still, set `applicationsetcontroller.dryrun` in \
        argocd-cmd-params-cm.";
    Sync: Change, "Syncs that Headway would start, go on with or end",
        "Let Argo CD catch up, and check again. `headway app diff NAME --core` shows what differs, and the annotation \
        `argocd.argoproj.io/skip-reconcile: \"true\"` holds an Application still.";
    Rollout: Change, "Rollouts that Headway would start or go on with",
        "Let Argo CD finish them, or hold a step with the set's annotation `headway/pause-before`.";
    Refusal: Change, "Errors that Argo CD does not report",
        "Do what each message says. Until then Headway deploys nothing for it.";
    Verdict: Change, "Verdicts that differ from Argo CD's",
        "Refresh the Application in Argo CD, and check again. If it still differs, `headway app diff NAME --core` \
        shows where, and `ignoreDifferences` or a health check in argocd-cm settles it.";
    HealthCheck: Change, "Health checks that Headway lacks",
        "These objects would have no health, and hold no wave. Give --resource-customizations a copy of Argo CD's \
        folder resource_customizations, here and when you switch, or put the check into argocd-cm.";
    Setting: Change, "Settings that Headway would ignore or cannot read",
        "Correct or remove each, if you can do without it. docs/compatibility.md has what is supported.";
    Field: Change, "Fields, labels and annotations that Headway would ignore",
        "Remove each, if you can do without it. docs/compatibility.md has what is supported.";

    Unread: Unchecked, "Resources that could not be read",
        "Do what each message says, and check again.";
    Plugin: Unchecked, "Sources that need a plugin",
        "Check where the plugin's sidecar has its socket (--plugin-socket-dir), or name its plugin.yaml (--plugin).";
    Source: Unchecked, "Sources that could not be rendered",
        "Do what each message says. The check needs to reach the repositories, and helm and kustomize on PATH.";
    Generator: Unchecked, "ApplicationSets that could not be worked out",
        "Check from a machine that reaches the repositories and services of the generators.";
    Cluster: Unchecked, "Clusters and objects that could not be read",
        "Check from a machine that reaches the cluster, with an account that may get, list and watch these kinds.";
    Doubt: Unchecked, "Objects that only a dry run can judge",
        "They differ in ways that the API server may normalise away. Add --dry-runs, which stores nothing, but needs \
        the right to patch them and shows in audit logs.";
    Timeout: Unchecked, "Not finished in time",
        "Raise --timeout, or name fewer Applications.";

    Revision: Note, "Revisions that Argo CD has not recorded",
        "Nothing to do: Argo CD has probably not polled since the last commit.";
    Condition: Note, "Conditions that Headway would report",
        "Each message says what, if anything, is to be done.";
    Bookkeeping: Note, "Writes that change nothing that is deployed",
        "Nothing to do.";
    Tools: Note, "Programs that differ from those of Headway's image",
        "Check again with the version that Headway will run, or build its image with this one.";
    Frozen: Note, "Applications that neither controller works on",
        "Check again before you lift `argocd.argoproj.io/skip-reconcile`.";
    NoEffect: Note, "Settings that would have no effect, and are not needed",
        "Nothing to do. Keep them if you may go back.";
}
