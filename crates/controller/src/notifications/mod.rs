//! Passes the states of subscribed Applications and sets to their couriers.
//!
//! A courier is a task that exists only while its object has something to send or to wait for. It runs in the tenure
//! of that object, so only the holder notifies, and within its fence.

mod courier;
mod delivery;
mod facts;
mod gate;
mod inbox;
mod record;
mod settings;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use headway_model::Digest;
use headway_model::project::AppProject;
use headway_notify::service::Sender;
use headway_notify::{Config, Subject};
use headway_plan::events::Event;
use headway_plan::shares::Share;
pub(crate) use inbox::{Inbox, News};
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use crate::Handle;
use crate::context::Context;
use courier::Mailbox;
use gate::Gates;

/// After so many, a fault of the settings is surely known.
const MAX_COMPLAINTS: usize = 2000;

#[derive(Default)]
pub(crate) struct Notifications {
    /// None until it has been read.
    config: watch::Sender<Option<Arc<Config>>>,
    sender: Sender,
    gates: Gates,
    /// By the UID of the object.
    mailboxes: Mutex<HashMap<String, Arc<Mailbox>>>,
    /// What has been said of which object under these settings.
    complaints: Mutex<HashSet<Digest>>,
}

impl Handle {
    /// None until `argocd-notifications-cm` has been read.
    pub fn notification_config(&self) -> Option<Arc<Config>> {
        self.0.notifications.config.borrow().clone()
    }
}

pub(crate) async fn follow(context: &Arc<Context>) {
    let _routing = (!context.is_read_only()).then(|| AbortOnDropHandle::new(tokio::spawn(route_all(context.clone()))));
    settings::follow(context).await;
}

/// None while nothing may be sent.
fn config_in_force(context: &Context) -> Option<Arc<Config>> {
    let is_ours_to_do = context.standby.subscribe().borrow().holds_notifications().is_none();
    context.notifications.config.borrow().clone().filter(|config| is_ours_to_do && config.is_in_use())
}

async fn route_all(context: Arc<Context>) {
    let (inbox, notifications) = (&context.directory.inbox, &context.notifications);
    let (mut configs, mut argo_cd) = (notifications.config.subscribe(), context.standby.subscribe());
    let (mut projects, mut is_all_in_question) = (context.records.projects.subscribe(), true);
    context.started.cancelled().await;
    loop {
        let config = config_in_force(&context);
        inbox.set_open(config.is_some());
        if config.is_none() {
            std::mem::take(&mut *notifications.mailboxes.lock()).values().for_each(|mailbox| mailbox.close());
        } else if is_all_in_question || inbox.take_has_skipped() {
            context.directory.offer_all();
            context.sets.offer_all();
        }
        for news in inbox.take() {
            config.iter().for_each(|config| route(&context, config, &news));
            tokio::task::coop::consume_budget().await;
        }
        is_all_in_question = tokio::select! {
            () = inbox.arrived.notified() => false,
            _ = configs.changed() => {
                notifications.complaints.lock().clear();
                true
            }
            _ = argo_cd.changed() => true,
            _ = projects.changed() => true,
        };
    }
}

fn route(context: &Arc<Context>, config: &Config, news: &News) {
    let (before, subject) = match news {
        News::Changed { before, now } => (Some(before), now),
        News::Is(subject) | News::Gone(subject) => (None, subject),
    };
    let tenure = context.replicas.tenure(&share_of(context, subject)).filter(|_| !matches!(news, News::Gone(_)));
    let is_subscribed =
        tenure.is_some() && !config.subscriptions(subject, project_of(context, subject).as_deref()).is_empty();
    let uid = subject.metadata().uid.clone().unwrap_or_default();
    let mut mailboxes = context.notifications.mailboxes.lock();
    if let Some(mailbox) = mailboxes.get(&uid) {
        if tenure.as_ref().is_some_and(|tenure| Arc::ptr_eq(tenure, &mailbox.tenure)) {
            return mailbox.post(before, subject);
        }
        mailboxes.remove(&uid).iter().for_each(|mailbox| mailbox.close());
    }
    let Some(tenure) = tenure.filter(|_| is_subscribed) else { return };
    let mailbox = Arc::new(Mailbox::new(tenure.clone()));
    mailbox.post(before, subject);
    mailboxes.insert(uid, mailbox.clone());
    drop(mailboxes);
    tenure.spawn(courier::Courier::new(context.clone(), mailbox, subject.clone()).run());
}

fn share_of(context: &Context, subject: &Subject) -> Share {
    match subject {
        Subject::Application(app) => context.share_of(app),
        Subject::Set(set) => Share::Set(context.configuration.read().settings.instance(set.namespace(), set.name())),
    }
}

/// None for an Application that its project does not admit, which must not speak in that project's channels.
fn project_of(context: &Arc<Context>, subject: &Subject) -> Option<Arc<AppProject>> {
    let app = subject.application().filter(|app| context.configuration.read().recognises(app))?;
    Handle(context.clone()).project(app.spec.project())
}

fn announce(context: &Context, subject: &Subject, message: String) {
    let event = Event { is_warning: true, reason: "NotificationFailed", message };
    match subject {
        Subject::Application(app) => context.events.record(app, event),
        Subject::Set(set) => context.events.record_for_set(set, event),
    }
}

/// Announces it once, until the settings change.
fn complain(context: &Context, subject: &Subject, message: String) {
    let mut complaints = context.notifications.complaints.lock();
    let digest = Digest::of(format!("{:?} {message}", subject.metadata().uid));
    if complaints.len() < MAX_COMPLAINTS && complaints.insert(digest) {
        announce(context, subject, message);
    }
}
