//! Which Applications declare which objects, so that none deletes what another still needs.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Weak};

use headway_model::ObjectKey;
use headway_plan::work::namespace_key;
use parking_lot::Mutex;
use tokio::sync::Notify;

/// An index for each cluster that some Application deploys to, by its URL.
#[derive(Clone, Default)]
pub(crate) struct Claims(Arc<Mutex<HashMap<String, Weak<Mutex<Index>>>>>);

/// Each list is sorted by name.
#[derive(Default)]
struct Index {
    declared: HashMap<Arc<ObjectKey>, Vec<Member>>,
    /// The namespaces that hold declared objects.
    inhabited: HashMap<Arc<ObjectKey>, Vec<Member>>,
    /// The objects that Applications own but do not declare.
    left_over: HashMap<Arc<ObjectKey>, Vec<Member>>,
}

type Member = Arc<Party>;

struct Party {
    instance: Arc<str>,
    wake: Arc<Notify>,
}

/// One Application's entries. Dropping it removes them.
pub(crate) struct Claimant {
    index: Arc<Mutex<Index>>,
    server: String,
    party: Member,
    declared: HashSet<Arc<ObjectKey>>,
    inhabited: HashSet<Arc<ObjectKey>>,
    left_over: HashSet<Arc<ObjectKey>>,
}

impl Claims {
    pub fn join(&self, server: &str, instance: Arc<str>, wake: Arc<Notify>) -> Claimant {
        let mut clusters = self.0.lock();
        let index = clusters.get(server).and_then(Weak::upgrade).unwrap_or_else(|| {
            let index = Arc::default();
            clusters.retain(|_, index| index.strong_count() > 0);
            clusters.insert(server.to_owned(), Arc::downgrade(&index));
            index
        });
        Claimant {
            index,
            server: server.to_owned(),
            party: Arc::new(Party { instance, wake }),
            declared: HashSet::new(),
            inhabited: HashSet::new(),
            left_over: HashSet::new(),
        }
    }
}

impl Claimant {
    pub fn server(&self) -> &str {
        &self.server
    }

    pub fn declare(&mut self, keys: HashSet<ObjectKey>) {
        let namespaces: HashSet<&str> =
            keys.iter().map(|key| key.namespace.as_str()).filter(|name| !name.is_empty()).collect();
        let namespaces = namespaces.into_iter().map(namespace_key).collect();
        let index = &mut *self.index.lock();
        let shared = replace(&mut index.declared, &self.party, &mut self.declared, keys);
        let inhabited = replace(&mut index.inhabited, &self.party, &mut self.inhabited, namespaces);
        let sharers = shared.iter().filter_map(|key| index.declared.get(key));
        let owners = shared.iter().chain(&inhabited).filter_map(|key| index.left_over.get(key));
        let others = sharers.chain(owners).flatten().filter(|member| !Arc::ptr_eq(member, &self.party));
        others.for_each(|member| member.wake.notify_one());
    }

    /// Asks to be woken when another Application begins or ceases to need one of these.
    pub fn watch_leftovers(&mut self, keys: HashSet<ObjectKey>) {
        replace(&mut self.index.lock().left_over, &self.party, &mut self.left_over, keys);
    }

    /// Another Application that declares the object: its owner, if that is one of them.
    pub fn other_declarer(&self, key: &ObjectKey, owner: Option<&str>) -> Option<Arc<str>> {
        let index = self.index.lock();
        let members = index.declared.get(key)?;
        let owner = owner.and_then(|owner| members.binary_search_by(|member| (*member.instance).cmp(owner)).ok());
        let mut candidates = owner.and_then(|place| members.get(place)).into_iter().chain(members);
        candidates.find(|member| member.instance != self.party.instance).map(|member| member.instance.clone())
    }

    /// An Application, this one included, that declares something inside this Namespace.
    pub fn inhabitant(&self, key: &ObjectKey) -> Option<Arc<str>> {
        Some(self.index.lock().inhabited.get(key)?.first()?.instance.clone())
    }
}

impl Drop for Claimant {
    fn drop(&mut self) {
        self.declare(HashSet::new());
        self.watch_leftovers(HashSet::new());
    }
}

/// Makes `party` a member of exactly the `wanted` keys, and returns those at which that is news to others.
fn replace(
    index: &mut HashMap<Arc<ObjectKey>, Vec<Member>>,
    party: &Member,
    held: &mut HashSet<Arc<ObjectKey>>,
    mut wanted: HashSet<ObjectKey>,
) -> Vec<Arc<ObjectKey>> {
    let mut changed: Vec<_> = held.extract_if(|key| !wanted.remove(&**key)).collect();
    for key in &changed {
        if let Some(members) = index.get_mut(key) {
            members.retain(|member| !Arc::ptr_eq(member, party));
            if members.is_empty() {
                index.remove(key);
            }
        }
    }
    for key in wanted.into_iter().map(Arc::new) {
        let members = index.entry(key.clone()).or_insert_with(|| Vec::with_capacity(1));
        members.insert(members.partition_point(|member| member.instance < party.instance), party.clone());
        // To those who share it already, one more changes nothing.
        if members.len() <= 2 {
            changed.push(key.clone());
        }
        held.insert(key);
    }
    changed
}
