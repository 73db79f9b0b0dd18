//! The edge: watches in, requests out. Every decision is `plan`'s.

use std::sync::Arc;
use std::time::Duration;

use futures::{FutureExt, StreamExt, TryStreamExt, stream};
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::api::events::v1::Event;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{MicroTime, ObjectMeta};
use k8s_openapi::jiff::Timestamp;
use kube::api::{DeleteParams, ListParams, Patch, PatchParams, PostParams, Preconditions};
use kube::core::Status;
use kube::runtime::controller::{self, Action};
use kube::runtime::{WatchStreamExt, applier, reflector, watcher};
use kube::{Api, Client, Resource, ResourceExt};
use serde_json::json;
use tracing::{info, warn};
use vgpu_crds::JOB_LABEL;

use crate::cache::{Cache, Key};
use crate::facts::{Cause, JobFacts, PodFacts, SUSPEND_ANNOTATION, StoredJob};
use crate::plan::{self, Refusal, Settings, Step, Update};

/// The operator's name as a field manager and as the source of Events.
const MANAGER: &str = "vgpu-operator";

/// How long to wait after a failed request, or for something that no watch would report.
const RETRY: Duration = Duration::from_secs(5);

const CONCURRENCY: u16 = 32;

struct Context {
    client: Client,
    settings: Settings,
    cache: Cache,
}

/// Reconciles every `VGPUJob` in the cluster until dropped.
pub async fn run(client: Client, settings: Settings) {
    let (store, writer) = reflector::store();
    let jobs = watcher(Api::<StoredJob>::all(client.clone()), watcher::Config::default())
        .default_backoff()
        .modify(|job| {
            // Neither is read, and kubectl keeps a second copy of the whole job in an annotation.
            job.metadata.managed_fields = None;
            job.metadata.annotations = None;
        })
        .reflect(writer)
        .applied_objects()
        .map_ok(|job| Key::from_obj(&job));
    let cache = Cache::default();
    let queue = stream::select(jobs, cache.watch(&client));
    let context = Arc::new(Context { client, settings, cache });
    info!(image = context.settings.image, "watching VGPUJobs");
    applier(
        |job, context| async move { context.reconcile(&job).await }.boxed(),
        |_, _, _| Action::requeue(RETRY),
        context,
        store,
        queue,
        controller::Config::default().concurrency(CONCURRENCY),
    )
    .for_each(|outcome| async {
        match outcome {
            Ok(_) | Err(controller::Error::ObjectNotFound(_)) => {}
            Err(error) => warn!("{error}"),
        }
    })
    .await;
}

impl Context {
    async fn reconcile(&self, job: &StoredJob) -> kube::Result<Action> {
        let mut observed = self.cache.observe(job).await;
        if !plan::is_finished(job) && observed.pods_lag() {
            let own = ListParams::default().labels(&format!("{JOB_LABEL}={}", job.name_any()));
            observed.pods =
                self.api::<Pod>(job).list(&own).await?.iter().map(PodFacts::from).collect();
        }
        match plan::next(job, &observed, &self.settings, Timestamp::now()) {
            Step::Idle => {}
            Step::Sleep(duration) => return Ok(Action::requeue(duration)),
            Step::Create(batch) => return self.create(job, &batch).await,
            Step::Suspend(suspend) => self.suspend(job, suspend).await?,
            Step::Report(update) => self.report(job, *update).await?,
            Step::Delete => self.delete(job).await?,
        }
        Ok(Action::await_change())
    }

    async fn create(&self, job: &StoredJob, batch: &Job) -> kube::Result<Action> {
        let api = self.api::<Job>(job);
        let params = PostParams { field_manager: Some(MANAGER.into()), ..PostParams::default() };
        let refusal = match api.create(&params, batch).await {
            Ok(_) => return Ok(Action::await_change()),
            Err(kube::Error::Api(status)) if status.is_already_exists() => {
                if JobFacts::from(&api.get(&job.name_any()).await?).owner == job.uid() {
                    return Ok(Action::await_change()); // the watch is about to bring it
                }
                Refusal::NameTaken
            }
            Err(kube::Error::Api(status)) if namespace_is_going(&status) => {
                return Ok(Action::await_change());
            }
            Err(kube::Error::Api(status)) if status.is_invalid() => {
                Refusal::Invalid(status.message)
            }
            Err(kube::Error::Api(status)) => Refusal::ForNow(status.message),
            Err(error) => return Err(error),
        };
        if let Some(update) = plan::refused(job, refusal, Timestamp::now()) {
            self.report(job, update).await?;
        }
        Ok(Action::requeue(RETRY))
    }

    async fn suspend(&self, job: &StoredJob, suspend: bool) -> kube::Result<()> {
        let patch = json!({
            "metadata": {"annotations": {SUSPEND_ANNOTATION: suspend.to_string()}},
            "spec": {"suspend": suspend},
        });
        let params = PatchParams::apply(MANAGER);
        self.api::<Job>(job).patch(&job.name_any(), &params, &Patch::Merge(patch)).await.map(drop)
    }

    async fn report(&self, job: &StoredJob, update: Update) -> kube::Result<()> {
        // With the version, a status planned from a stale copy is refused, so a transition is
        // written, and announced, once.
        let patch = Patch::Apply(json!({
            "apiVersion": StoredJob::api_version(&()),
            "kind": StoredJob::kind(&()),
            "metadata": {"resourceVersion": job.resource_version()},
            "status": update.status,
        }));
        let params = PatchParams::apply(MANAGER).force();
        let written =
            self.api::<StoredJob>(job).patch_status(&job.name_any(), &params, &patch).await;
        let (Some(_), Some(notice)) = (unless_overtaken(written)?, update.notice) else {
            return Ok(());
        };
        let (phase, Cause { reason, message }) = (update.status.phase, notice.cause);
        info!(parent: None, "{}: {phase:?}, {reason}: {message:?}", full_name(job));
        // Not kube's Recorder, which would fold a later transition into an earlier one of the same
        // reason, and drop its message.
        let event = Event {
            metadata: ObjectMeta {
                generate_name: Some(format!("{}-", job.name_any())),
                ..ObjectMeta::default()
            },
            regarding: Some(job.object_ref(&())),
            event_time: Some(MicroTime(Timestamp::now())),
            type_: Some(if notice.is_warning { "Warning" } else { "Normal" }.into()),
            reason: Some(reason),
            note: Some(message),
            action: Some("Reconcile".into()),
            reporting_controller: Some(MANAGER.into()),
            reporting_instance: Some(MANAGER.into()),
            ..Event::default()
        };
        self.api(job).create(&PostParams::default(), &event).await.map(drop)
    }

    async fn delete(&self, job: &StoredJob) -> kube::Result<()> {
        let unchanged = Preconditions { uid: job.uid(), resource_version: job.resource_version() };
        let params = DeleteParams::background().preconditions(unchanged);
        let deleted = self.api::<StoredJob>(job).delete(&job.name_any(), &params).await;
        if unless_overtaken(deleted)?.is_some() {
            info!(parent: None, "{}: deleted after its ttlSecondsAfterFinished", full_name(job));
        }
        Ok(())
    }

    fn api<K>(&self, job: &StoredJob) -> Api<K>
    where
        K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>,
    {
        Api::namespaced(self.client.clone(), job.metadata.namespace.as_deref().unwrap_or_default())
    }
}

fn full_name(job: &StoredJob) -> String {
    format!("{}/{}", job.namespace().unwrap_or_default(), job.name_any())
}

fn namespace_is_going(status: &Status) -> bool {
    let mut causes = status.details.iter().flat_map(|details| &details.causes);
    causes.any(|cause| cause.reason == "NamespaceTerminating")
}

/// `None` if the job changed or went since it was read. Its watch then brings the news.
fn unless_overtaken<T>(result: kube::Result<T>) -> kube::Result<Option<T>> {
    match result {
        Err(kube::Error::Api(status)) if status.is_conflict() || status.is_not_found() => Ok(None),
        other => other.map(Some),
    }
}
