//! Checks that a pin is signed as a project demands.

mod finding;
mod history;
mod object;

use std::sync::Arc;

use gix::ObjectId;
use gix::objs::Kind;
use headway_model::Digest;
use headway_model::names::GPG_KEYS_CONFIG_MAP;
use headway_model::signatures::{Demand, Depth};
use jiff::Timestamp;
use quick_cache::sync::Cache;

use self::finding::{Expiries, Finding};
use self::history::{MAX_OBJECT_BYTES, Walk};
use self::object::SignedObject;
use crate::git::Gpg;
use crate::repositories::Shared;
use crate::{CommitId, Mirror, RepoKey, Repositories, Snapshot, SnapshotError, TagId};

/// What a revision led to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Signed {
    pub commit: CommitId,
    pub tag: Option<TagId>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Unverified {
    pub message: String,
    /// The check could not be made, and may succeed later as things are.
    pub is_transient: bool,
}

impl Unverified {
    fn for_now(cause: impl ToString) -> Self {
        Self { message: cause.to_string(), is_transient: true }
    }

    fn for_good(message: String) -> Self {
        Self { message, is_transient: false }
    }
}

/// If all is well: when the first of the keys and signatures expires.
type Verdict = Result<Option<Timestamp>, Unverified>;

/// With the allowed keys, and the digest of the keyring.
type Question = (RepoKey, Signed, Depth, Arc<[String]>, Digest);

/// Lets all Applications of a repository share one check, and a new commit reuse that of its ancestors.
pub(crate) struct Verdicts {
    of_pins: Cache<Question, Verdict>,
    /// By the digest of the keyring and the object's id.
    good: Cache<(Digest, ObjectId), Finding>,
}

impl Default for Verdicts {
    fn default() -> Self {
        Self { of_pins: Cache::new(4096), good: Cache::new(100_000) }
    }
}

impl Repositories {
    /// Returns when to ask again, if a key or a signature is going to expire. It is safe to cancel.
    pub async fn verify(&self, mirror: &Arc<Mirror>, signed: Signed, demand: &Demand) -> Verdict {
        let (verdicts, now) = (&self.0.verdicts.of_pins, Timestamp::now());
        let key = (mirror.key(), signed, demand.depth, demand.keys.clone(), demand.keyring.digest());
        if matches!(verdicts.peek(&key), Some(Ok(Some(until))) if until <= now) {
            verdicts.remove(&key);
        }
        let check = async {
            match (Check { shared: &self.0, mirror, signed, demand, gpg: None }).run().await {
                Err(failure) if failure.is_transient => Err(failure),
                verdict => Ok(verdict),
            }
        };
        verdicts.get_or_insert_async(&key, check).await?
    }
}

struct Check<'a> {
    shared: &'a Shared,
    mirror: &'a Arc<Mirror>,
    signed: Signed,
    demand: &'a Demand,
    /// Set up for the first signature that is not known to be good.
    gpg: Option<(Gpg<'a>, Expiries)>,
}

impl Check<'_> {
    async fn run(mut self) -> Verdict {
        let Signed { commit, tag } = self.signed;
        let mut expiries = Vec::new();
        if let Some(TagId(tag)) = tag {
            // Only the server's listing says so far that this tag is about this commit.
            if self.object(tag, Kind::Tag).await?.links("object") != [commit.0] {
                return Err(Unverified::for_good(
                    "the tag does not name this commit itself; tag the commit".to_owned(),
                ));
            }
            expiries.extend(self.require(tag, Kind::Tag).await?);
        }
        if tag.is_none() || self.demand.depth == Depth::Strict {
            expiries.extend(self.require(commit.0, Kind::Commit).await?);
        }
        if self.demand.depth == Depth::Strict {
            for ancestor in self.unsealed_history().await? {
                expiries.extend(self.require(ancestor, Kind::Commit).await?);
            }
        }
        Ok(expiries.into_iter().min())
    }

    /// The commit and its ancestors, less all that a well-signed seal vouches for.
    async fn unsealed_history(&mut self) -> Result<Vec<ObjectId>, Unverified> {
        let (mut walk, mut behind_seals) = (Walk::from(vec![self.signed.commit.0]), Vec::new());
        while !walk.ahead.is_empty() {
            walk = self.read(move |snapshot| walk.go_on(snapshot, true)).await?;
            for (seal, parents) in std::mem::take(&mut walk.halted_at) {
                let is_sound = self.find(seal, Kind::Commit).await?.judge(self.demand).is_ok();
                if is_sound { &mut behind_seals } else { &mut walk.ahead }.extend(parents);
            }
        }
        // A branch that forked before a seal leads around it, to commits that are sealed all the same.
        let sealed = self.read(move |snapshot| Walk::from(behind_seals).go_on(snapshot, false)).await?;
        walk.visited.retain(|commit| !sealed.has_seen(commit));
        match walk.visited.iter().find(|commit| walk.missing.contains(*commit)) {
            Some(commit) => Err(Unverified::for_now(format!(
                "its ancestor {} is missing; push the whole history, or a seal commit",
                commit.to_hex_with_len(7)
            ))),
            None => Ok(walk.visited),
        }
    }

    async fn require(&mut self, id: ObjectId, kind: Kind) -> Verdict {
        let finding = self.find(id, kind).await?;
        finding.judge(self.demand).map_err(|problem| {
            let message = match kind {
                Kind::Tag => format!("the tag {problem}"),
                _ if id == self.signed.commit.0 => format!("the commit {problem}"),
                _ => format!("its ancestor {} {problem}, or push a seal commit", id.to_hex_with_len(7)),
            };
            match (&finding, &self.gpg) {
                (Finding::UnknownKey(_), Some((Gpg { has_all_keys: false, .. }, _))) => Unverified::for_now(format!(
                    "{message} (an entry of {GPG_KEYS_CONFIG_MAP} could not be imported as a public key)"
                )),
                // GnuPG says no more than this where it was killed, or could not read its files.
                (Finding::Bad, _) => Unverified::for_now(message),
                _ => Unverified::for_good(message),
            }
        })
    }

    async fn find(&mut self, id: ObjectId, kind: Kind) -> Result<Finding, Unverified> {
        let (shared, keyring) = (self.shared, &self.demand.keyring);
        let key = (keyring.digest(), id);
        if let Some(known) = shared.verdicts.good.get(&key).filter(|known| known.holds_at(Timestamp::now())) {
            return Ok(known);
        }
        let SignedObject { payload, signature } = self.object(id, kind).await?;
        if !signature.starts_with(b"-----BEGIN PGP ") {
            return Ok(if signature.is_empty() { Finding::Unsigned } else { Finding::NotGnuPg });
        }
        let (gpg, expiries) = match &mut self.gpg {
            Some(ready) => ready,
            unready => {
                let gpg = Gpg::with(&shared.git, keyring).await.map_err(Unverified::for_now)?;
                let listing = gpg.list_keys().await.map_err(Unverified::for_now)?;
                unready.insert((gpg, finding::read_expiries(&listing.printed)))
            }
        };
        let finding = Finding::read(&gpg.verify(&signature, &payload).await.map_err(Unverified::for_now)?, expiries);
        if finding.holds_at(Timestamp::now()) {
            shared.verdicts.good.insert(key, finding.clone());
        }
        Ok(finding)
    }

    async fn object(&self, id: ObjectId, kind: Kind) -> Result<SignedObject, Unverified> {
        let split = if kind == Kind::Tag { SignedObject::tag } else { SignedObject::commit };
        self.read(move |snapshot| Ok(split(&snapshot.object(id, kind, MAX_OBJECT_BYTES)?))).await
    }

    async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Snapshot<'_>) -> Result<T, SnapshotError> + Send + 'static,
    ) -> Result<T, Unverified> {
        let (mirror, commit) = (self.mirror.clone(), self.signed.commit);
        let result = self.shared.disk.run(move || mirror.read(commit, read)).await.map_err(Unverified::for_now)?;
        result.map_err(|error| Unverified { message: error.to_string(), is_transient: error.is_transient() })
    }
}
