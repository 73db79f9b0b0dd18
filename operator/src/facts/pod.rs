//! A job's pod, and what its log tells.

use k8s_openapi::api::core::v1::{ContainerStatus, Pod};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use vgpu_crds::LastCheckpoint;

use super::{Cause, controller_uid};

/// The name of the one container in a job's pod.
pub const CONTAINER: &str = "job";

/// The Job controller keeps this on a pod until it has counted the pod's end.
pub const JOB_FINALIZER: &str = "batch.kubernetes.io/job-tracking";

pub const SHARD_ANNOTATION: &str = "batch.kubernetes.io/job-completion-index";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PodFacts {
    pub name: String,
    pub uid: String,
    pub owner: Option<String>,
    pub shard: Option<i32>,
    pub created: Option<Timestamp>,
    pub node: Option<String>,
    /// When the container started.
    pub started: Option<Timestamp>,
    /// The end of its grace period, once it has been told to stop.
    pub deleted: Option<Timestamp>,
    /// The API server has it no more.
    pub is_gone: bool,
    /// It has [`JOB_FINALIZER`].
    pub is_tracked: bool,
    /// Its `DisruptionTarget` condition.
    pub disruption: Option<Cause>,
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
    /// Why the kubelet ended or refused the pod, if it did.
    pub ended_by: Option<Cause>,
}

impl PodFacts {
    pub fn is_live(&self) -> bool {
        !self.is_gone && self.end().is_none()
    }

    pub fn is_running(&self) -> bool {
        !self.is_gone && self.state == PodState::Running
    }

    pub fn has_succeeded(&self) -> bool {
        self.end().is_some_and(|end| end.exit_code == Some(0))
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
            shard: pod.annotations().get(SHARD_ANNOTATION).and_then(|index| index.parse().ok()),
            created: pod.creation_timestamp().map(|time| time.0),
            node: pod.spec.as_ref().and_then(|spec| spec.node_name.clone()),
            // A container that could not start has the epoch here.
            started: started.map(|time| time.0).filter(|&time| time > Timestamp::UNIX_EPOCH),
            deleted: pod.metadata.deletion_timestamp.as_ref().map(|time| time.0),
            is_gone: false,
            is_tracked: pod.finalizers().iter().any(|name| name == JOB_FINALIZER),
            disruption: condition(pod, "DisruptionTarget", "True"),
            state: pod_state(pod),
        }
    }
}

fn container(pod: &Pod) -> Option<&ContainerStatus> {
    pod.status.as_ref()?.container_statuses.as_ref()?.iter().find(|c| c.name == CONTAINER)
}

fn condition(pod: &Pod, type_: &str, is: &str) -> Option<Cause> {
    let conditions = pod.status.as_ref()?.conditions.as_ref()?;
    let found = conditions.iter().find(|c| c.type_ == type_ && c.status == is)?;
    Cause::of(&found.reason, &found.message)
}

fn pod_state(pod: &Pod) -> PodState {
    let Some(status) = &pod.status else { return PodState::Starting };
    let state = container(pod).and_then(|c| c.state.clone()).unwrap_or_default();
    // The phase trails the container's end. Until it follows, the Job controller and the quota
    // both take the pod for active.
    if matches!(status.phase.as_deref(), Some("Succeeded" | "Failed")) {
        let exit_code = state.terminated.as_ref().map(|exit| exit.exit_code);
        let exit = state.terminated.unwrap_or_default();
        return PodState::Ended(PodEnd {
            exit_code,
            at: exit.finished_at.map(|time| time.0),
            reason: exit.reason.unwrap_or_default(),
            log: exit.message.unwrap_or_default(),
            ended_by: Cause::of(&status.reason, &status.message),
        });
    }
    if state.running.is_some() || state.terminated.is_some() {
        return PodState::Running;
    }
    let waiting = state.waiting.and_then(|waiting| Cause::of(&waiting.reason, &waiting.message));
    waiting
        .filter(|cause| !matches!(cause.reason.as_str(), "ContainerCreating" | "PodInitializing"))
        .or_else(|| condition(pod, "PodScheduled", "False"))
        .map_or(PodState::Starting, PodState::Blocked)
}

/// What a pod has said of itself in its log. It has no token with which to say it elsewhere.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reading {
    /// The pod's uid.
    pub about: String,
    /// The part of its work that is done, from 0 to 1.
    pub progress: Option<f64>,
    pub checkpoint: Option<LastCheckpoint>,
}

impl Reading {
    /// Takes the news from lines that each start with their time.
    pub fn read(&mut self, pod: &PodFacts, log: &str) {
        self.about.clone_from(&pod.uid);
        for (time, line) in log.lines().filter_map(|line| line.trim_end().split_once(' ')) {
            if let Some(fraction) = line.strip_prefix("vgpu: progress ") {
                self.progress = ratio(fraction).or(self.progress);
            }
            let saved = line.strip_prefix("vgpu: saved checkpoint ");
            let saved = saved.and_then(|name| name.parse::<vgpu_checkpoint::Id>().ok());
            // The API server keeps whole seconds, and a status must equal what it keeps.
            let time =
                time.parse().and_then(|at: Timestamp| Timestamp::from_second(at.as_second()));
            if let (Some(id), Ok(time)) = (saved, time) {
                let (name, time) = (id.to_string(), Time(time));
                self.checkpoint = Some(LastCheckpoint { name, time, shard: pod.shard });
            }
        }
    }
}

fn ratio(fraction: &str) -> Option<f64> {
    let (done, total) = fraction.split_once('/')?;
    let (done, total) = (done.parse::<u64>().ok()?, total.parse::<u64>().ok()?);
    (total > 0 && done <= total).then(|| done as f64 / total as f64)
}
