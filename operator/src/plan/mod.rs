//! What to do next for one `VGPUJob`. These functions are pure: they need no cluster or clock.

mod job;
mod state;
mod status;
#[cfg(test)]
mod tests;

use std::time::Duration;

use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;
use vgpu_crds::{Phase, VGPUJobSpec};

use crate::facts::{Observed, StoredJob};
use state::State;
pub use status::Update;

/// What the operator is told at installation.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The image that runs `program` jobs.
    pub image: String,
    pub image_pull_policy: String,
    pub unit_cpu_millis: u64,
    pub unit_memory_bytes: u64,
}

/// One write at most. Its result comes back through a watch, which leads to the next step.
#[derive(Debug, PartialEq)]
pub enum Step {
    Idle,
    Sleep(Duration),
    Create(Box<Job>),
    /// Set the Job's `suspend`.
    Suspend(bool),
    Report(Box<Update>),
    /// Delete the `VGPUJob`, and with it the Job and its pods.
    Delete,
}

/// Why the API server did not create a Job.
#[derive(Debug)]
pub enum Refusal {
    NameTaken,
    /// It never will.
    Invalid(String),
    /// It may later, as when a quota frees up.
    ForNow(String),
}

pub fn is_finished(job: &StoredJob) -> bool {
    job.status.as_ref().is_some_and(|status| status.phase.is_finished())
}

pub fn next(job: &StoredJob, observed: &Observed, settings: &Settings, now: Timestamp) -> Step {
    if job.metadata.deletion_timestamp.is_some() {
        return Step::Idle;
    }
    let report = |state| {
        status::update(job, state, observed, now).map_or(Step::Idle, |u| Step::Report(u.into()))
    };
    match (&job.spec, &observed.job) {
        // Even if its Job has been deleted, finished work never runs again.
        (Ok(spec), _) if is_finished(job) => expire(job, spec, now),
        (Err(fault), None) if !is_finished(job) => {
            report(State::new(Phase::Failed, "InvalidSpec", format!("spec: {fault}")))
        }
        (Err(_), _) => Step::Idle,
        (Ok(spec), None) => match job::build(job, spec, settings) {
            Ok(batch) => Step::Create(batch.into()),
            Err(fault) => report(State::new(Phase::Failed, "InvalidSpec", fault.to_string())),
        },
        (Ok(_), Some(batch)) if batch.end.is_none() && batch.ending => Step::Idle,
        (Ok(spec), Some(batch))
            if batch.end.is_none() && batch.asked_to_suspend != spec.suspend =>
        {
            Step::Suspend(spec.suspend)
        }
        (Ok(spec), Some(batch)) => report(state::of(spec, batch, observed)),
    }
}

/// The status that follows a [`Step::Create`] that was refused, if it is news.
pub fn refused(job: &StoredJob, refusal: Refusal, now: Timestamp) -> Option<Update> {
    let state = match refusal {
        Refusal::NameTaken => State::new(
            Phase::Pending,
            "NameTaken",
            format!(
                "A Job named {} exists and is not this job's. Delete it, or use another name.",
                job.name_any()
            ),
        ),
        Refusal::Invalid(message) => State::new(Phase::Failed, "InvalidSpec", message),
        Refusal::ForNow(message) => State::new(Phase::Pending, "JobRefused", message),
    };
    status::update(job, state, &Observed::default(), now)
}

/// The TTL is the `VGPUJob`'s own. On the Job it would delete the record that the work was done.
fn expire(job: &StoredJob, spec: &VGPUJobSpec, now: Timestamp) -> Step {
    let finished = job.status.as_ref().and_then(|status| status.completion_time.as_ref());
    let Some((finished, ttl)) = finished.zip(spec.ttl_seconds_after_finished) else {
        return Step::Idle;
    };
    let left = SignedDuration::from_secs(ttl.into()) - now.duration_since(finished.0);
    if left.is_positive() { Step::Sleep(left.unsigned_abs()) } else { Step::Delete }
}
