//! Where a job stands and why, from its Job and pods.

use vgpu_crds::{EXIT_PERMANENT, Phase, Report, VGPUJobSpec};

use crate::facts::{Cause, JobEnd, JobFacts, Observed, PodEnd, PodFacts, PodState, Warning};

/// How much of a failed container's output goes into a message.
const LOG_TAIL_BYTES: usize = 800;

#[derive(Debug, PartialEq)]
pub struct State {
    pub phase: Phase,
    pub cause: Cause,
    /// Whether a person should look at it.
    pub is_warning: bool,
    pub result: Option<Report>,
}

impl State {
    /// A state that is a warning if it fails the job or holds it up.
    pub fn new(phase: Phase, reason: &str, message: impl Into<String>) -> Self {
        let is_warning = matches!(phase, Phase::Pending | Phase::Failed) && reason != STARTING;
        Self { phase, cause: Cause::new(reason, message), is_warning, result: None }
    }
}

const STARTING: &str = "Starting";

/// The pod that speaks for the job. Only one runs at a time, and times count whole seconds, so a
/// live or successful pod outranks a failed one of any age.
pub fn latest_pod(observed: &Observed) -> Option<&PodFacts> {
    let failed = |pod: &PodFacts| pod.end().is_some_and(|end| end.exit_code != Some(0));
    observed.own_pods().max_by_key(|pod| (!failed(pod), pod.created))
}

pub fn of(spec: &VGPUJobSpec, job: &JobFacts, observed: &Observed) -> State {
    let pod = latest_pod(observed);
    let end = pod.and_then(PodFacts::end);
    let result = end.filter(|_| spec.program.is_some());
    let result = result.and_then(|end| serde_json::from_str::<Report>(&end.log).ok());
    let fault = end.filter(|end| end.exit_code != Some(0)).map(|end| fault(end, result.as_ref()));
    match &job.end {
        Some(JobEnd::Complete) => {
            let message = success(spec, result.as_ref());
            State { result, ..State::new(Phase::Succeeded, "Completed", message) }
        }
        Some(JobEnd::Failed(cause)) => {
            let of_pod = matches!(&*cause.reason, "BackoffLimitExceeded" | "PodFailurePolicy");
            let lost = || Cause::new("PodDeleted", "The pod was deleted, and no retry is left.");
            let cause = if of_pod { fault.unwrap_or_else(lost) } else { cause.clone() };
            let result = result.filter(|_| of_pod);
            State { result, ..State::new(Phase::Failed, &cause.reason, cause.message) }
        }
        None if job.suspended && pod.is_none_or(PodFacts::has_ended) => {
            State::new(Phase::Suspended, "Suspended", "The job is suspended, and has no pod.")
        }
        None => unfinished(spec, job, observed, fault),
    }
}

fn unfinished(
    spec: &VGPUJobSpec,
    job: &JobFacts,
    observed: &Observed,
    fault: Option<Cause>,
) -> State {
    let pending = |cause: &Cause| State::new(Phase::Pending, &cause.reason, &cause.message);
    let starting = || State::new(Phase::Pending, STARTING, "Waiting for the job's pod to start.");
    // A refusal to create a pod is old news once a pod has followed it.
    let pod = latest_pod(observed);
    let refusal = observed.warning(&job.uid);
    let refusal = refusal.filter(|warning| pod.is_none_or(|pod| warning.at > pod.created));
    let refused = refusal.map(|Warning { cause: Cause { message, .. }, .. }| {
        // What comes before this names a pod that never was, and differs at each try.
        let why = message.split_once(" is forbidden: ").map_or(&**message, |(_, why)| why);
        State::new(Phase::Pending, "PodRefused", why)
    });
    let Some(pod) = pod else { return refused.unwrap_or_else(starting) };
    let node = pod.node.as_deref().unwrap_or_default();
    let running = || State::new(Phase::Running, "Running", format!("Pod {} on {node}.", pod.name));
    match (&pod.state, fault) {
        (PodState::Starting, _) => {
            observed.warning(&pod.uid).map_or_else(starting, |warning| pending(&warning.cause))
        }
        (PodState::Blocked(cause), _) => pending(cause),
        // Suspending a job deletes its pod, and that is no failure.
        (PodState::Ended(end), Some(_)) if pod.deleted && !end.disrupted => starting(),
        (PodState::Ended(end), Some(fault)) if will_retry(spec, observed, end) => {
            refused.unwrap_or_else(|| pending(&Cause::new("Retrying", fault.message)))
        }
        // The Job controller's verdict is a moment away.
        (PodState::Ended(_), _) if pod.started.is_none() => starting(),
        (PodState::Running | PodState::Ended(_), _) => running(),
    }
}

/// Foresees the Job controller's choice from the pods, which the Job's own count trails.
fn will_retry(spec: &VGPUJobSpec, observed: &Observed, end: &PodEnd) -> bool {
    let permanent = spec.program.is_some() && end.exit_code == Some(EXIT_PERMANENT.into());
    let failures = observed.own_pods().filter_map(PodFacts::end).filter(|end| !end.disrupted);
    end.disrupted || !permanent && failures.count() as i64 <= spec.retries.into()
}

fn success(spec: &VGPUJobSpec, result: Option<&Report>) -> String {
    match (&spec.program, result) {
        (None, _) => "The container exited with code 0.".into(),
        (Some(_), None) => {
            "The program ran, but its pod was gone before its result was read.".into()
        }
        (Some(_), Some(result)) if result.outputs.is_empty() => "The program ran.".into(),
        (Some(_), Some(result)) => {
            let files: Vec<_> = result.outputs.iter().map(|output| &*output.file).collect();
            let kept = match &spec.outputs {
                Some(outputs) => format!(" to claim {}.", outputs.claim_name),
                None => ". Set spec.outputs.claimName to keep a job's files.".into(),
            };
            format!("The program wrote {}{kept}", files.join(", "))
        }
    }
}

/// Why a pod failed, in the most exact words to be had.
fn fault(end: &PodEnd, result: Option<&Report>) -> Cause {
    if let Some(cause) = &end.ended_by {
        return cause.clone();
    }
    if let Some(error) = result.and_then(|result| result.error.as_ref()) {
        return Cause::new(error.reason.as_deref().unwrap_or("ProgramFailed"), &error.message);
    }
    let log = end.log.trim();
    match (&*end.reason, end.exit_code) {
        ("OOMKilled", _) => Cause::new(
            "OOMKilled",
            "The container ran out of host memory. Raise gpus or extraResources.memory.",
        ),
        ("StartError" | "ContainerCannotRun", _) => Cause::new("StartError", log),
        (_, None) => Cause::new("PodFailed", "The pod failed before its container ran."),
        (_, Some(code)) => {
            let tail = &log[log.ceil_char_boundary(log.len().saturating_sub(LOG_TAIL_BYTES))..];
            let output = if tail.is_empty() { ".".into() } else { format!(": {tail}") };
            Cause::new("ContainerFailed", format!("The container exited with code {code}{output}"))
        }
    }
}
