//! Objects reduced to the few facts that decisions need, which also keeps the cache small.

use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::{ContainerStatus, Event, Pod};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use k8s_openapi::jiff::Timestamp;
use kube::{Resource, ResourceExt};
use serde::{Deserialize, Deserializer};
use vgpu_crds::{VGPUJob, VGPUJobSpec, VGPUJobStatus};

/// The name of the one container in a job's pod.
pub const CONTAINER: &str = "job";

/// On a Job, the `suspend` that the operator last asked for. A queue such as Kueue writes the
/// field too, so the operator passes on changes and never enforces a value.
pub const SUSPEND_ANNOTATION: &str = "vgpu.spacewink.io/suspend";

/// A `VGPUJob` as the API server holds it. One unreadable spec must not fail the list of all.
#[derive(Clone, Debug, Deserialize, Resource)]
#[resource(inherit = VGPUJob)]
pub struct StoredJob {
    pub metadata: ObjectMeta,
    #[serde(deserialize_with = "spec_or_fault")]
    pub spec: Result<VGPUJobSpec, String>,
    pub status: Option<VGPUJobStatus>,
}

fn spec_or_fault<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<Result<VGPUJobSpec, String>, D::Error> {
    let spec = serde_json::Value::deserialize(input)?;
    Ok(serde_json::from_value(spec).map_err(|fault| fault.to_string()))
}

/// A reason in one CamelCase word, and a message for people.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cause {
    pub reason: String,
    pub message: String,
}

impl Cause {
    pub fn new(reason: impl Into<String>, message: impl Into<String>) -> Self {
        Self { reason: reason.into(), message: message.into() }
    }

    fn of(reason: &Option<String>, message: &Option<String>) -> Option<Self> {
        Some(Self::new(reason.clone()?, message.clone().unwrap_or_default()))
    }
}

/// All that is known of one `VGPUJob`'s Job and pods.
#[derive(Clone, Debug, Default)]
pub struct Observed {
    pub job: Option<JobFacts>,
    pub pods: Vec<PodFacts>,
    pub warnings: Vec<Warning>,
}

impl Observed {
    /// The Job's own pods. Those of an earlier Job of the same name may linger.
    pub fn own_pods(&self) -> impl Iterator<Item = &PodFacts> {
        let uid = self.job.as_ref().map(|job| &job.uid);
        self.pods.iter().filter(move |pod| uid.is_some() && pod.owner.as_ref() == uid)
    }

    /// Whether the Job has finished but its pods' ends are not all here. Jobs and pods come by
    /// separate watches, and a finished status is never rewritten.
    pub fn pods_lag(&self) -> bool {
        self.job.as_ref().is_some_and(|job| {
            let ended = self.own_pods().filter(|pod| pod.has_ended()).count();
            let counted = usize::try_from(job.succeeded + job.failed).unwrap_or(0);
            job.end.is_some() && (ended < counted || ended < self.own_pods().count())
        })
    }

    /// The latest warning about an object.
    pub fn warning(&self, uid: &str) -> Option<&Warning> {
        self.warnings.iter().filter(|warning| warning.about == uid).max_by_key(|warning| warning.at)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct JobFacts {
    pub uid: String,
    pub owner: Option<String>,
    pub suspended: bool,
    pub asked_to_suspend: bool,
    pub succeeded: i32,
    pub failed: i32,
    /// Its end is decided, and waits only for its pods to stop.
    pub ending: bool,
    pub end: Option<JobEnd>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum JobEnd {
    Complete,
    Failed(Cause),
}

impl From<&Job> for JobFacts {
    fn from(job: &Job) -> Self {
        let status = job.status.as_ref();
        let conditions = status.iter().flat_map(|status| status.conditions.iter().flatten());
        let mut conditions = conditions.filter(|c| c.status == "True");
        let ending = conditions
            .clone()
            .any(|c| c.type_ == "FailureTarget" || c.type_ == "SuccessCriteriaMet");
        let end = conditions.find_map(|c| match c.type_.as_str() {
            "Complete" => Some(JobEnd::Complete),
            "Failed" => Some(JobEnd::Failed(
                Cause::of(&c.reason, &c.message).unwrap_or(Cause::new("JobFailed", "")),
            )),
            _ => None,
        });
        Self {
            uid: job.uid().unwrap_or_default(),
            owner: controller_uid(job),
            suspended: job.spec.as_ref().is_some_and(|spec| spec.suspend == Some(true)),
            asked_to_suspend: job
                .annotations()
                .get(SUSPEND_ANNOTATION)
                .is_some_and(|v| v == "true"),
            succeeded: status.and_then(|status| status.succeeded).unwrap_or(0),
            failed: status.and_then(|status| status.failed).unwrap_or(0),
            ending,
            end,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PodFacts {
    pub name: String,
    pub uid: String,
    pub owner: Option<String>,
    pub created: Option<Timestamp>,
    pub node: Option<String>,
    /// When the container started.
    pub started: Option<Timestamp>,
    pub deleted: bool,
    pub state: PodState,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum PodState {
    #[default]
    Starting,
    /// It cannot be placed or started until something changes.
    Blocked(Cause),
    Running,
    Ended(PodEnd),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PodEnd {
    /// `None` if the container never ran.
    pub exit_code: Option<i32>,
    pub at: Option<Timestamp>,
    /// The runtime's word for the exit, such as `OOMKilled`.
    pub reason: String,
    /// The termination log, or after a failure with none, the last lines of output.
    pub log: String,
    /// Why the cluster ended or refused the pod, if it did.
    pub ended_by: Option<Cause>,
    /// Whether that was an eviction, preemption or node loss, none of which uses up a retry.
    pub disrupted: bool,
}

impl PodFacts {
    pub fn has_ended(&self) -> bool {
        self.end().is_some()
    }

    pub fn end(&self) -> Option<&PodEnd> {
        match &self.state {
            PodState::Ended(end) => Some(end),
            _ => None,
        }
    }
}

impl From<&Pod> for PodFacts {
    fn from(pod: &Pod) -> Self {
        let state = container(pod).and_then(|container| container.state.as_ref());
        let started = state.and_then(|state| {
            let running = state.running.as_ref().and_then(|state| state.started_at.as_ref());
            running.or_else(|| state.terminated.as_ref()?.started_at.as_ref())
        });
        Self {
            name: pod.name_any(),
            uid: pod.uid().unwrap_or_default(),
            owner: controller_uid(pod),
            created: pod.creation_timestamp().map(|time| time.0),
            node: pod.spec.as_ref().and_then(|spec| spec.node_name.clone()),
            // A container that could not start has the epoch here.
            started: started.map(|time| time.0).filter(|&time| time > Timestamp::UNIX_EPOCH),
            deleted: pod.metadata.deletion_timestamp.is_some(),
            state: pod_state(pod),
        }
    }
}

fn container(pod: &Pod) -> Option<&ContainerStatus> {
    pod.status.as_ref()?.container_statuses.as_ref()?.iter().find(|c| c.name == CONTAINER)
}

fn pod_state(pod: &Pod) -> PodState {
    let Some(status) = &pod.status else { return PodState::Starting };
    let state = container(pod).and_then(|c| c.state.clone()).unwrap_or_default();
    let condition = |type_: &str, is: &str| {
        let found = status.conditions.iter().flatten().find(|c| c.type_ == type_ && c.status == is);
        found.and_then(|c| Cause::of(&c.reason, &c.message))
    };
    if state.terminated.is_some() || status.phase.as_deref() == Some("Failed") {
        let exit_code = state.terminated.as_ref().map(|exit| exit.exit_code);
        let exit = state.terminated.unwrap_or_default();
        let disruption = condition("DisruptionTarget", "True");
        return PodState::Ended(PodEnd {
            exit_code,
            at: exit.finished_at.map(|time| time.0),
            reason: exit.reason.unwrap_or_default(),
            log: exit.message.unwrap_or_default(),
            disrupted: disruption.is_some(),
            ended_by: disruption.or_else(|| Cause::of(&status.reason, &status.message)),
        });
    }
    if state.running.is_some() {
        return PodState::Running;
    }
    let waiting = state.waiting.and_then(|waiting| Cause::of(&waiting.reason, &waiting.message));
    waiting
        .filter(|cause| !matches!(cause.reason.as_str(), "ContainerCreating" | "PodInitializing"))
        .or_else(|| condition("PodScheduled", "False"))
        .map_or(PodState::Starting, PodState::Blocked)
}

/// An Event that alone tells why a Job or pod is stuck, such as a quota's refusal.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Warning {
    /// The uid of the Job or pod.
    pub about: String,
    pub at: Option<Timestamp>,
    pub cause: Cause,
}

impl From<&Event> for Warning {
    fn from(event: &Event) -> Self {
        Self {
            about: event.involved_object.uid.clone().unwrap_or_default(),
            at: event.last_timestamp.as_ref().map(|time| time.0),
            cause: Cause::of(&event.reason, &event.message).unwrap_or_default(),
        }
    }
}

fn controller_uid(object: &impl Resource) -> Option<String> {
    let owner = object.owner_references().iter().find(|owner| owner.controller == Some(true));
    owner.map(|owner| owner.uid.clone())
}
