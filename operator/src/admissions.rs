//! The queue's standing decisions, made anew whenever a namespace with quotas changes.
//!
//! They are only a cache: what a job has been granted is in its Job, so a new leader starts here
//! from nothing.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout_at};

use crate::cache::{id_of, within};
use crate::controller::Context;
use crate::plan::Case;
use crate::plan::queue::{self, Admission, Shares};
use crate::watched::{Id, lock};

/// A quota's count trails the pods. Workers are cut only if the shortage outlasts that.
const CUT_DELAY: Duration = Duration::from_secs(3);

/// In a long queue that keeps changing, the operator plans for one part in this many of its time.
const PLANNING_SHARE: u32 = 5;

#[derive(Default)]
pub struct Admissions {
    queues: Mutex<HashMap<String, Queue>>,
    stale: Mutex<BTreeSet<String>>,
    touched: Notify,
}

#[derive(Default)]
struct Queue {
    /// By the job's uid.
    decided: HashMap<String, Admission>,
    cuts_due: Option<Instant>,
}

impl Admissions {
    pub fn touch(&self, namespace: &str) {
        lock(&self.stale).insert(namespace.into());
        self.touched.notify_one();
    }

    pub fn touch_all(&self) {
        lock(&self.queues).keys().for_each(|namespace| self.touch(namespace));
    }
}

impl Context {
    /// `None` until the queue has seen the job.
    pub fn admission(&self, case: &Case) -> Option<Admission> {
        let (namespace, _) = id_of(case.job);
        let is_kueues = case.job.kueue(case.observed.job.as_ref()).is_some();
        if is_kueues || self.cache.quotas.get(&within(&namespace)).is_empty() {
            return Some(Admission::Run(case.bounds().1));
        }
        lock(&self.admissions.queues).get(&namespace)?.decided.get(&case.job.uid()?).cloned()
    }

    /// Waits for a change, and returns the jobs whose admissions differ after it.
    pub async fn replan(self: Arc<Self>) -> Vec<Id> {
        self.ready().await;
        let Admissions { queues, stale, touched } = &self.admissions;
        let due = lock(queues).values().filter_map(|queue| queue.cuts_due).min();
        match due {
            Some(due) if timeout_at(due, touched.notified()).await.is_err() => {
                self.admissions.touch_all();
            }
            Some(_) => {}
            None => touched.notified().await,
        }
        let (started, stale) = (Instant::now(), std::mem::take(&mut *lock(stale)));
        let changed = stale.iter().flat_map(|namespace| self.replan_in(namespace)).collect();
        sleep(started.elapsed() * (PLANNING_SHARE - 1)).await;
        changed
    }

    fn replan_in(&self, namespace: &str) -> Vec<Id> {
        let quotas = self.cache.quotas.get(&within(namespace));
        let mut queues = lock(&self.admissions.queues);
        let old = match queues.remove(namespace) {
            None if quotas.is_empty() => return Vec::new(),
            old => old.unwrap_or_default(),
        };
        let jobs = self.store.state_filter(|job| {
            job.metadata.namespace.as_deref() == Some(namespace) && !job.is_finished()
        });
        if quotas.is_empty() {
            return jobs.iter().map(|job| id_of(job)).collect();
        }

        let (priorities, now) = (self.cache.priorities.get(&within("")), Timestamp::now());
        let claims = jobs.iter().filter_map(|job| {
            let (spec, uid) = (job.spec.as_ref().ok()?, job.uid()?);
            let (observed, policy) = (&self.cache.workload(job), &self.policy(job, spec));
            let mut claim =
                Case { job, spec, observed, policy, now }.claim(&self.settings, &priorities)?;
            // A grant holds from when it is made, though its Job is not yet there to show it.
            if let Some(Admission::Run(workers)) =
                old.decided.get(&uid).filter(|_| !claim.is_stalled)
            {
                claim.granted = *workers;
            }
            Some((uid, claim))
        });
        let (uids, claims): (Vec<_>, Vec<_>) = claims.unzip();
        let Shares { mut admissions, cuts } = queue::share(&claims, &quotas);

        let mut cuts_due =
            (!cuts.is_empty()).then(|| old.cuts_due.unwrap_or(Instant::now() + CUT_DELAY));
        if cuts_due.take_if(|due| *due <= Instant::now()).is_some() {
            cuts.into_iter().for_each(|(i, workers)| admissions[i] = Admission::Run(workers));
        }
        let differs = |&i: &usize| old.decided.get(&uids[i]) != Some(&admissions[i]);
        let changed = (0..claims.len()).filter(differs);
        let changed = changed.map(|i| (namespace.into(), claims[i].name.clone())).collect();
        let decided = uids.into_iter().zip(admissions).collect();
        queues.insert(namespace.into(), Queue { decided, cuts_due });
        changed
    }
}
