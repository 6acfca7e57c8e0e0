//! Renders with a program: first from what it is known to read, and failing that from the whole tree.

use std::sync::Arc;

use headway_model::application::SourceType;
use headway_model::{Digest, Digester, read_manifest_stream};
use headway_source::SnapshotError;

use super::{Attempt, Engine, Part, cache_key};
use crate::cache::{Disk, Entry, Outcome, Reuse};
use crate::directory::Output;
use crate::fault::Fault;
use crate::job::{Build, Job, Order, Scope};
use crate::run::{Prepared, RunError, Urgency};

type Planner = fn(&Job<'_>) -> Result<Build, Fault>;

impl Engine {
    pub(super) async fn build(
        self: &Arc<Self>,
        tool: SourceType,
        planner: Planner,
        order: &Arc<Order>,
        attempt: &Attempt,
    ) -> Result<Part, Fault> {
        let narrow = self.prepare(planner, order, Scope::Narrow).await?;
        let fault = match self.obtain(&tool, order, &narrow, attempt).await {
            Err(fault @ (Fault::NeedsWholeTree | Fault::Run(RunError::Exited { .. }))) => fault,
            outcome => return outcome,
        };
        let whole = match self.prepare(planner, order, Scope::WholeTree).await {
            Ok(whole) if whole.digest != narrow.digest => whole,
            Err(wait @ (Fault::Pending | Fault::Snapshot(SnapshotError::Fetching(_)))) => return Err(wait),
            Err(other) if fault == Fault::NeedsWholeTree => return Err(other),
            // The program's own words say more than the reason why there is no second try.
            _ => return Err(fault),
        };
        let part = self.obtain(&tool, order, &whole, attempt).await?;
        if fault != Fault::NeedsWholeTree {
            let key = cache_key(order, narrow.digest);
            self.on_disk(move |disk| disk.put(key, &Entry::NeedsWholeTree)).await;
            self.memory.replace(key, Err(Fault::NeedsWholeTree));
        }
        Ok(part)
    }

    async fn prepare(&self, planner: Planner, order: &Arc<Order>, scope: Scope) -> Result<Arc<Prepared>, Fault> {
        let planned = order.clone();
        let build = self.lookups.run(move || planner(&planned.job(scope))).await?;
        // Whatever a planner made of a missing answer, it is not the last word.
        if order.pins.is_pending() {
            return Err(Fault::Pending);
        }
        self.runner.prepare(build?, &order.surroundings.settings.rendering).await.map(Arc::new)
    }

    async fn obtain(
        self: &Arc<Self>,
        tool: &SourceType,
        order: &Order,
        build: &Arc<Prepared>,
        attempt: &Attempt,
    ) -> Result<Part, Fault> {
        let party = Digester::default().part(&order.request.project).part(order.pinned.origin).finish();
        let key = cache_key(order, build.digest);
        let make = self.clone().load_or_run(key, build.clone(), attempt.reuse, attempt.urgency, party);
        self.once(tool.clone(), order, build.digest, attempt, make).await
    }

    async fn load_or_run(
        self: Arc<Self>,
        key: Digest,
        build: Arc<Prepared>,
        reuse: Reuse,
        urgency: Urgency,
        party: Digest,
    ) -> Outcome {
        let origin = build.origin();
        let stored =
            if reuse == Reuse::Nothing { None } else { self.on_disk(move |disk| disk.get(key)).await.flatten() };
        let (printed, is_new) = match stored {
            Some(Entry::NeedsWholeTree) => return Err(Fault::NeedsWholeTree),
            Some(Entry::Printed(printed)) => (crate::meter::hit("disk", printed), false),
            None => match self.runner.run(build, urgency, party).await {
                Err(Fault::Run(full @ RunError::DiskFull)) => {
                    self.on_disk(Disk::give_up_room).await;
                    return Err(full.into());
                }
                printed => (printed?, true),
            },
        };
        let disk = self.disk.clone().filter(|_| is_new);
        let parse = move || {
            let text = str::from_utf8(&printed).map_err(|_| Fault::Tool(format!("{origin} is not UTF-8")))?;
            let manifests = read_manifest_stream(&origin, text).map_err(Fault::Output)?;
            if let Some(disk) = disk {
                disk.put(key, &Entry::Printed(printed));
            }
            Ok(Arc::new(Output { manifests: manifests.into(), skipped: Vec::new() }))
        };
        self.renders.run(parse).await?
    }

    async fn on_disk<T: Send + 'static>(&self, job: impl FnOnce(&Disk) -> T + Send + 'static) -> Option<T> {
        let disk = self.disk.clone()?;
        self.lookups.run(move || job(&disk)).await.ok()
    }
}
