//! A job's state, written as a status and an Event.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use k8s_openapi::jiff::{SignedDuration, Timestamp};
use vgpu_crds::{Phase, VGPUJobStatus};

use super::state::{State, latest_pod};
use crate::facts::{Cause, Observed, StoredJob};

/// The API server's limit on an Event's note, in bytes.
const MESSAGE_LIMIT: usize = 1024;

const SUCCEEDED: &str = "Succeeded";

#[derive(Debug, PartialEq)]
pub struct Update {
    pub status: VGPUJobStatus,
    /// The Event to publish, if this is a transition.
    pub notice: Option<Notice>,
}

#[derive(Debug, PartialEq)]
pub struct Notice {
    pub cause: Cause,
    pub is_warning: bool,
}

/// The job's new status, or `None` if it already says all this.
pub fn update(
    job: &StoredJob,
    state: State,
    observed: &Observed,
    now: Timestamp,
) -> Option<Update> {
    let old = job.status.clone().unwrap_or_default();
    let before = |type_: &str| old.conditions.iter().find(|condition| condition.type_ == type_);
    let State { phase, mut cause, is_warning, result } = state;
    if cause.message.len() > MESSAGE_LIMIT {
        cause.message.truncate(cause.message.floor_char_boundary(MESSAGE_LIMIT - '…'.len_utf8()));
        cause.message.push('…');
    }
    let condition = |type_: &str, status: &str, message: &str| Condition {
        type_: type_.into(),
        status: status.into(),
        reason: cause.reason.clone(),
        message: message.into(),
        observed_generation: job.metadata.generation,
        last_transition_time: before(type_)
            .filter(|condition| condition.status == status)
            .map_or(Time(now), |condition| condition.last_transition_time.clone()),
    };
    let (succeeded, running) = match phase {
        Phase::Pending | Phase::Suspended => ("Unknown", "False"),
        Phase::Running => ("Unknown", "True"),
        Phase::Succeeded => ("True", "False"),
        Phase::Failed => ("False", "False"),
    };

    let pod = latest_pod(observed);
    let first_start = || observed.own_pods().filter_map(|pod| pod.started).min().map(Time);
    let start_time = old.start_time.clone().or_else(first_start);
    let end = pod.and_then(|pod| pod.end()).filter(|_| phase.is_finished());
    let ended = phase.is_finished().then(|| end.and_then(|end| end.at).unwrap_or(now));
    let seconds = |(start, end): (&Time, Timestamp)| end.as_second() - start.0.as_second();
    let seconds = start_time.as_ref().zip(ended).map(seconds);
    let status = VGPUJobStatus {
        phase,
        conditions: vec![
            condition(SUCCEEDED, succeeded, &cause.message),
            condition("Running", running, ""),
        ],
        pod: pod.map(|pod| pod.name.clone()),
        node: pod.and_then(|pod| pod.node.clone()),
        failures: observed.job.as_ref().map_or(0, |job| job.failed),
        start_time,
        completion_time: phase.is_finished().then_some(Time(now)),
        duration: seconds.map(|n| format!("{:#}", SignedDuration::from_secs(n.max(0)))),
        exit_code: end.and_then(|end| end.exit_code),
        result,
        ..VGPUJobStatus::default()
    };

    let is_transition = before(SUCCEEDED).is_none_or(|condition| condition.reason != cause.reason);
    let notice = is_transition.then_some(Notice { cause, is_warning });
    (status != old).then_some(Update { status, notice })
}
