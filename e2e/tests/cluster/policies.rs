//! Policy profiles, and the admission policies for pods, jobs and namespaces.

use serde_json::{Value, json};
use vgpu_e2e::setting::{base_image, image, unit_memory_mib};
use vgpu_e2e::{Cmd, Scope, condition, container, eventually, kubectl, merged, pod, units};

use crate::{FILL, program_job, script_job};

fn annotate(scope: &Scope, notes: &[&str]) -> Cmd {
    let command = kubectl(&["annotate", "--overwrite", "namespace", scope.namespace()]);
    notes.iter().fold(command, |command, note| command.arg(format!("vgpu.spacewink.io/{note}")))
}

fn plain(more: Value) -> Value {
    pod("plain", json!({"containers": [merged(container("main", &base_image(), "true"), more)]}))
}

fn try_out(scope: &Scope, object: &Value) -> Cmd {
    scope.kubectl(&["create", "--dry-run=server", "-f", "-"]).stdin(object)
}

/// The API server takes a moment to see a new policy, or a change to a namespace.
#[track_caller]
fn is_refused(scope: &Scope, object: &Value, words: &str) {
    let error = eventually(words, || {
        let outcome = try_out(scope, object).outcome();
        (!outcome.succeeded).then_some(outcome.stderr)
    });
    assert!(error.contains(words), "{error}");
}

/// A VGPUPolicy with its namespace's name, which is deleted on drop.
struct OwnPolicy<'a>(&'a str);

impl<'a> OwnPolicy<'a> {
    fn create(scope: &'a Scope, spec: Value) -> Self {
        scope.apply(&policy(scope.namespace(), spec));
        Self(scope.namespace())
    }
}

impl Drop for OwnPolicy<'_> {
    fn drop(&mut self) {
        kubectl(&["delete", "vgpupolicy", self.0]).outcome();
    }
}

fn policy(name: &str, spec: Value) -> Value {
    let version = "vgpu.spacewink.io/v1alpha1";
    json!({"apiVersion": version, "kind": "VGPUPolicy", "metadata": {"name": name}, "spec": spec})
}

#[test]
fn a_pod_must_request_what_its_units_stand_for() {
    let scope = Scope::shared();
    let with = |more| plain(json!({"resources": merged(units(2), more)}));
    let bare = plain(json!({"resources": {"limits": {"vgpu.spacewink.io/gpu": 2}}}));
    let needs =
        format!("main must request at least cpu: 900m and memory: {}Mi", 2 * unit_memory_mib());
    let mut in_init = plain(json!({}));
    in_init["spec"]["initContainers"] = bare["spec"]["containers"].clone();
    in_init["spec"]["containers"][0]["name"] = "later".into();
    let short = [json!({"cpu": "899m"}), json!({"memory": "64Mi"})];
    for pod in short.map(|less| with(json!({"requests": less}))).iter().chain([&bare, &in_init]) {
        is_refused(&scope, pod, &needs);
    }

    let on_cards = json!({"spec": {"nodeSelector": {"vgpu.spacewink.io/backend": "gpu"}}});
    let as_a_whole = json!({"spec": {"resources": {"requests": units(2)["requests"]}}});
    let [on_cards, as_a_whole] = [on_cards, as_a_whole].map(|more| merged(bare.clone(), more));
    for pod in [with(json!({})), plain(json!({})), on_cards, as_a_whole] {
        try_out(&scope, &pod).ok();
    }
    overcommit(&scope);
    assert!(try_out(&scope, &bare).outcome().stderr.contains(&needs), "it is still a warning");
}

/// Lets the namespace's pods have less than their units stand for.
pub fn overcommit(scope: &Scope) {
    kubectl(&["label", "namespace", scope.namespace(), "vgpu.spacewink.io/overcommit=true"]).ok();
    let bare = plain(json!({"resources": {"limits": {"vgpu.spacewink.io/gpu": 1}}}));
    eventually("the label to count", || try_out(scope, &bare).outcome().succeeded.then_some(()));
}

#[test]
fn a_namespaces_rules_are_kept_at_admission() {
    let scope = Scope::shared();
    annotate(&scope, &["allowed-policies=power-saver, balanced", "max-units=2"]).ok();
    let naming = |name| {
        plain(json!({"resources": units(2), "env": [{"name": "VGPU_POLICY", "value": name}]}))
    };
    let job = |spec| script_job("job", "true", spec);
    let mut init_alone = plain(json!({}));
    init_alone["spec"]["initContainers"] =
        json!([merged(container("init", &base_image(), "true"), json!({"resources": units(1)}))]);
    let mount = json!([{"name": "mine", "mountPath": "/run/vgpu/policy"}]);
    let mut covering = plain(json!({"resources": units(1), "volumeMounts": mount}));
    covering["spec"]["volumes"] = json!([{"name": "mine", "emptyDir": {}}]);
    for (object, words) in [
        (naming("performance"), "this namespace allows: power-saver, balanced, auto"),
        (plain(json!({"resources": units(3)})), "allows a pod at most 2"),
        (init_alone, "an init container may not ask for more"),
        (covering, "may mount no volume in /run/vgpu"),
        (job(json!({"policy": "performance"})), "spec.policy must be one that this namespace"),
        (job(json!({"gpus": 3})), "allows a job at most 2"),
    ] {
        is_refused(&scope, &object, words);
    }
    for object in [naming("power-saver"), naming("auto"), job(json!({"policy": "auto", "gpus": 2}))]
    {
        try_out(&scope, &object).ok();
    }
    assert!(annotate(&scope, &["max-units=few"]).refused().contains("must be a whole number"));
}

#[test]
fn the_built_in_policies_are_listed_and_cannot_be_changed() {
    let scope = Scope::shared();
    for name in ["performance", "balanced", "memory-saver", "power-saver"] {
        scope.wait(&format!("vgpupolicy/{name}"), "create");
    }
    let patch = r#"--patch={"spec": {"wipe": true}}"#;
    let error = kubectl(&["patch", "vgpupolicy/balanced", "--type=merge", patch]).refused();
    assert!(error.contains("a built-in policy cannot be changed"), "{error}");
    is_refused(&scope, &policy("auto", json!({})), "not auto");
    is_refused(&scope, &policy("own", json!({"threadsPercent": 0})), "spec.threadsPercent");
}

#[test]
fn a_plain_pod_gets_its_namespaces_default_and_cannot_leave_the_allowed_set() {
    let scope = Scope::shared();
    let own = OwnPolicy::create(&scope, json!({"kernelTimeLimitSeconds": 7}));
    let default = format!("default-policy={}", own.0);
    annotate(&scope, &[&default, "allowed-policies=power-saver"]).ok();
    let script = r#"
        vgpu info --json | grep kernelTimeLimitSeconds
        VGPU_POLICY=power-saver vgpu info | grep Policy
        export VGPU_POLICIES='{"default": "balanced", "allowed": {"balanced": {}}}'
        vgpu info | grep Policy
        VGPU_POLICY=balanced vgpu info 2>&1 || true
        grep -q ' /run/vgpu/policy [^ ]* ro,' /proc/mounts"#;
    let with_unit =
        |name, script| merged(container(name, &image(), script), json!({"resources": units(1)}));
    let first = format!("vgpu info | grep {}", own.0);
    let spec = json!({"initContainers": [with_unit("init", &first)], "containers": [with_unit("main", script)]});
    let log = scope.run_pod(&pod("plain", spec));
    let lines: Vec<_> = log.lines().map(|line| line.split_whitespace().last().unwrap()).collect();
    assert_eq!(lines[..3], ["7,", "power-saver", own.0], "{log}");
    assert!(
        log.contains(r#"the policy "balanced" does not exist or is not allowed here"#),
        "{log}"
    );
}

#[test]
fn a_job_waits_for_its_policy_and_then_runs_under_it() {
    let scope = Scope::shared();
    let endless = FILL.replace("a[threadIdx.x] = v;", "while (*(volatile int *)a != v) {}");
    scope.apply(&program_job(
        "endless",
        &endless,
        json!({"policy": scope.namespace(), "retries": 0}),
    ));
    scope.job_reaches("endless", "PolicyUnavailable");
    let own = OwnPolicy::create(&scope, json!({"kernelTimeLimitSeconds": 1}));
    let status = scope.job_ends("endless");
    assert_eq!((condition(&status).0, &status["policy"]), ("False", &json!(own.0)));
    let log = scope.kubectl(&["logs", status["pod"].as_str().unwrap()]).ok();
    assert!(log.contains("it ran for over 1s"), "{log}");
}
