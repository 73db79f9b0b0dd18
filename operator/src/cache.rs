//! Facts about Jobs, pods and warnings, kept current by watches and filed by `VGPUJob`.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Debug;
use std::sync::{Arc, Mutex, MutexGuard};

use futures::stream::{self, BoxStream};
use futures::{Stream, StreamExt, TryStreamExt, future};
use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::{Event, Pod};
use kube::runtime::reflector::ObjectRef;
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client, Resource, ResourceExt};
use serde::de::DeserializeOwned;
use tokio::sync::watch;
use vgpu_crds::JOB_LABEL;

use crate::facts::{JobFacts, Observed, PodFacts, StoredJob, Warning};

/// Names a `VGPUJob`.
pub type Key = ObjectRef<StoredJob>;

/// An object's namespace and name.
type Id = (String, String);

#[derive(Default)]
pub struct Cache {
    jobs: Arc<Watched<JobFacts>>,
    pods: Arc<Watched<PodFacts>>,
    job_warnings: Arc<Watched<Warning>>,
    pod_warnings: Arc<Watched<Warning>>,
}

impl Cache {
    /// Fills the cache for as long as it is polled, and yields each job whose facts changed.
    pub fn watch(&self, client: &Client) -> impl Stream<Item = watcher::Result<Key>> + use<> {
        let labelled = || watcher::Config::default().labels(JOB_LABEL);
        let events = |kind: &str, reason: &str| {
            let selector = format!("involvedObject.kind={kind},reason={reason}");
            watcher::Config::default().fields(&selector)
        };
        let pods = self.pods.clone();
        stream::select_all([
            self.jobs.follow::<Job>(client, labelled(), by_label),
            self.pods.follow::<Pod>(client, labelled(), by_label),
            // A Job has its VGPUJob's name.
            self.job_warnings.follow(client, events("Job", "FailedCreate"), |event: &Event| {
                let (namespace, name) = subject(event)?;
                Some(Key::new(&name).within(&namespace))
            }),
            self.pod_warnings.follow(client, events("Pod", "FailedMount"), move |event: &Event| {
                pods.lock().current.keys.get(&subject(event)?).cloned()
            }),
        ])
    }

    /// Waits for the first lists: before them, a Job that exists would look absent.
    pub async fn observe(&self, job: &StoredJob) -> Observed {
        let key = Key::from_obj(job);
        let mut warnings = self.job_warnings.get(&key).await;
        warnings.extend(self.pod_warnings.get(&key).await);
        Observed {
            job: self.jobs.get(&key).await.into_iter().find(|facts| facts.owner == job.uid()),
            pods: self.pods.get(&key).await,
            warnings,
        }
    }
}

fn by_label(object: &impl Resource) -> Option<Key> {
    Some(Key::new(object.labels().get(JOB_LABEL)?).within(&object.namespace()?))
}

fn subject(event: &Event) -> Option<Id> {
    Some((event.involved_object.namespace.clone()?, event.involved_object.name.clone()?))
}

/// The facts from one watch.
#[derive(Default)]
struct Watched<F> {
    index: Mutex<Index<F>>,
    listed: watch::Sender<bool>,
}

impl<F: Clone + Default + PartialEq + Send + 'static> Watched<F> {
    fn follow<K>(
        self: &Arc<Self>,
        client: &Client,
        config: watcher::Config,
        key_of: impl Fn(&K) -> Option<Key> + Send + 'static,
    ) -> BoxStream<'static, watcher::Result<Key>>
    where
        K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + 'static,
        F: for<'a> From<&'a K>,
    {
        let this = self.clone();
        watcher(Api::<K>::all(client.clone()), config)
            .default_backoff()
            .and_then(move |event| {
                let changed = this.lock().apply(&event, &key_of);
                if matches!(event, watcher::Event::InitDone) {
                    this.listed.send_replace(true);
                }
                future::ok(stream::iter(changed).map(Ok))
            })
            .try_flatten()
            .boxed()
    }

    async fn get(&self, key: &Key) -> Vec<F> {
        self.listed.subscribe().wait_for(|&listed| listed).await.expect("self holds the sender");
        self.lock().current.facts.get(key).into_iter().flatten().map(|(_, f)| f.clone()).collect()
    }

    fn lock(&self) -> MutexGuard<'_, Index<F>> {
        self.index.lock().expect("no holder of the lock panics")
    }
}

#[derive(Default)]
struct Index<F> {
    current: Table<F>,
    /// A list in progress. It replaces `current` whole, which drops what went while no watch ran.
    next: Table<F>,
}

impl<F: Default + PartialEq> Index<F> {
    /// Returns the jobs whose facts changed.
    fn apply<K: Resource>(
        &mut self,
        event: &watcher::Event<K>,
        key_of: impl Fn(&K) -> Option<Key>,
    ) -> Vec<Key>
    where
        F: for<'a> From<&'a K>,
    {
        let id = |object: &K| (object.namespace().unwrap_or_default(), object.name_any());
        let entry = |object: &K| key_of(object).map(|key| (key, F::from(object)));
        match event {
            watcher::Event::Apply(object) => return self.current.set(id(object), entry(object)),
            watcher::Event::Delete(object) => return self.current.set(id(object), None),
            watcher::Event::Init => self.next = Table::default(),
            watcher::Event::InitApply(object) => drop(self.next.set(id(object), entry(object))),
            watcher::Event::InitDone => {
                let old =
                    std::mem::replace(&mut self.current, std::mem::take(&mut self.next)).facts;
                let new = &self.current.facts;
                let differs = |key: &&Key| old.get(*key) != new.get(*key);
                return old.keys().chain(new.keys()).filter(differs).cloned().collect();
            }
        }
        Vec::new()
    }
}

#[derive(Default)]
struct Table<F> {
    /// By job, then by the object's name.
    facts: HashMap<Key, BTreeMap<String, F>>,
    keys: HashMap<Id, Key>,
}

impl<F: PartialEq> Table<F> {
    /// Replaces or removes an object's entry, and returns the jobs whose facts changed.
    fn set(&mut self, id: Id, new: Option<(Key, F)>) -> Vec<Key> {
        let old = self.keys.remove(&id).and_then(|key| {
            let of_job = self.facts.get_mut(&key)?;
            let facts = of_job.remove(&id.1)?;
            if of_job.is_empty() {
                self.facts.remove(&key);
            }
            Some((key, facts))
        });
        let mut changed = Vec::new();
        if old != new {
            changed.extend(old.iter().chain(&new).map(|(key, _)| key.clone()));
            changed.dedup();
        }
        if let Some((key, facts)) = new {
            self.facts.entry(key.clone()).or_default().insert(id.1.clone(), facts);
            self.keys.insert(id, key);
        }
        changed
    }
}

#[cfg(test)]
mod tests {
    use kube::runtime::watcher::Event::{Apply, Delete, Init, InitApply, InitDone};
    use serde_json::json;

    use super::*;

    fn pod(name: &str, job: &str, node: &str) -> Pod {
        let metadata = json!({"name": name, "namespace": "n", "labels": {JOB_LABEL: job}});
        let spec = json!({"nodeName": node, "containers": []});
        serde_json::from_value(json!({"metadata": metadata, "spec": spec})).unwrap()
    }

    fn changed(index: &mut Index<PodFacts>, event: watcher::Event<Pod>) -> Vec<String> {
        index.apply(&event, by_label).into_iter().map(|key| key.name).collect()
    }

    #[test]
    fn only_a_change_of_facts_wakes_a_job() {
        let index = &mut Index::default();
        assert_eq!(changed(index, Apply(pod("p", "a", "one"))), ["a"]);
        assert_eq!(changed(index, Apply(pod("p", "a", "one"))), [""; 0]);
        assert_eq!(changed(index, Apply(pod("p", "a", "two"))), ["a"]);
        assert_eq!(changed(index, Apply(pod("p", "b", "two"))), ["a", "b"]);
        assert_eq!(changed(index, Delete(pod("p", "b", "two"))), ["b"]);
        assert!(index.current.facts.is_empty() && index.current.keys.is_empty());
    }

    #[test]
    fn a_new_list_drops_what_was_deleted_unseen() {
        let index = &mut Index::default();
        changed(index, Apply(pod("kept", "a", "one")));
        changed(index, Apply(pod("lost", "b", "one")));
        changed(index, Init);
        changed(index, InitApply(pod("kept", "a", "one")));
        assert_eq!(index.current.facts.len(), 2, "the old facts serve until the list ends");
        assert_eq!(changed(index, InitDone), ["b"]);
        assert_eq!(index.current.facts.len(), 1);
    }
}
