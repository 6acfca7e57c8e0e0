//! Gathers what triggers and templates can see, and answers their questions about the repository.

use std::sync::Arc;

use headway_model::application::{Application, Source};
use headway_notify::{Answer, Facts, Question, Scene, Subject, Unanswered};
use jiff::Timestamp;

use crate::context::Context;
use crate::{Details, Handle, Trouble};

pub(super) fn scene(context: &Arc<Context>, subject: Subject) -> Scene {
    Scene { project: super::project_of(context, &subject), subject, facts: Facts::new(), now: Timestamp::now() }
}

pub(super) async fn add_answer(context: &Arc<Context>, scene: &mut Scene, question: Question) {
    let answer = Box::pin(Handle(context.clone()).answer(&scene.subject, &question)).await;
    scene.facts.insert(question, answer);
}

impl Handle {
    pub async fn answer(&self, subject: &Subject, question: &Question) -> Result<Answer, Unanswered> {
        let answer = match (subject.application(), question) {
            (Some(app), Question::Commit(revision)) => self.describe_commit(app, revision).await,
            (Some(app), Question::Details) => self.describe_source(app).await,
            (None, _) => Err(Trouble::Invalid("an ApplicationSet has no repository of its own".to_owned())),
        };
        answer.map_err(|trouble| Unanswered {
            may_pass: matches!(trouble, Trouble::Unavailable(_) | Trouble::Cluster(_)),
            message: trouble.to_string(),
        })
    }

    async fn describe_commit(&self, app: &Application, revision: &str) -> Result<Answer, Trouble> {
        let source = source_of(app, revision).ok_or_else(|| Trouble::Invalid("no source is in Git".to_owned()))?;
        let commit = self.commit(app, source, revision).await?;
        let date = Timestamp::from_second(commit.seconds).unwrap_or_default();
        Ok(Answer::Commit { author: commit.author, message: commit.message, date, tags: commit.tags })
    }

    async fn describe_source(&self, app: &Application) -> Result<Answer, Trouble> {
        let forbidden = || Trouble::Forbidden("the project permits no source of the Application".to_owned());
        let source = app.spec.sources().first().ok_or_else(forbidden)?;
        let Details { tool, chart, .. } = self.details(app, source).await.ok_or_else(forbidden)??;
        let (chart, summary) = (chart.unwrap_or_default(), app.status.as_ref().and_then(|it| it.summary.as_ref()));
        Ok(Answer::Details {
            tool: tool.to_string(),
            value_files: chart.files,
            values: chart.defaults,
            parameters: chart.parameters,
            images: summary.map(|summary| summary.images.clone()).unwrap_or_default(),
        })
    }
}

/// Of several sources, the one that was synced or compared at this revision, or else the first that is no chart.
fn source_of<'a>(app: &'a Application, revision: &str) -> Option<&'a Source> {
    let synced = app.operation_state().and_then(|state| state.sync_result.as_ref()).map(|it| it.revisions());
    let compared = app.status.as_ref().and_then(|status| status.sync.as_ref()).map(|it| it.revisions());
    let sources = app.spec.sources();
    let mut pinned = compared.into_iter().chain(synced).flat_map(|revisions| sources.iter().zip(revisions));
    let found = pinned.find(|(_, pin)| *pin == revision).map(|(source, _)| source);
    found.or_else(|| sources.iter().find(|source| source.chart.as_deref().is_none_or(str::is_empty)))
}
