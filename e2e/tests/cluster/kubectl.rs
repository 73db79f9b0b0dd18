//! `kubectl vgpu`, as kubectl finds and runs it.

use std::fs;

use serde_json::json;
use vgpu_e2e::setting::dist;
use vgpu_e2e::{Cmd, Scope, eventually};

use crate::script_job;

/// Runs a shell script in which `vgpu` is the plugin, in the scope's namespace.
fn shell(scope: &Scope, folder: &tempfile::TempDir, script: &str) -> Cmd {
    let start = r#"PATH=$0/bin:$PATH; cd "$1"; space=$2
        vgpu() { command=$1; shift; kubectl vgpu "$command" -n "$space" "$@"; }"#;
    let command = Cmd::new("sh", &["-ec", &format!("{start}\n{script}")]);
    command.arg(dist()).arg(folder.path()).arg(scope.namespace())
}

#[test]
fn a_source_runs_with_its_arguments_exit_code_and_outputs() {
    let (scope, folder) = (Scope::shared(), tempfile::tempdir().unwrap());
    scope.claim("results");
    let source = r#"#include <cstdio>
        #include "answer.h"
        __global__ void set(int *a) { *a = ANSWER + MORE; }
        int main(int, char **args) {
            int *a;
            cudaMallocManaged(&a, sizeof *a);
            set<<<1, 1>>>(a);
            cudaDeviceSynchronize();
            fprintf(fopen("answer.txt", "w"), "%d", *a);
            printf("%s|%s\n", args[1], args[2]);
            return *a;
        }"#;
    fs::write(folder.path().join("My_Kernel.cu"), source).unwrap();
    fs::write(folder.path().join("answer.h"), "#define ANSWER 40\r\n").unwrap();
    let script = r#"vgpu run My_Kernel.cu answer.h -X -DMORE=2 --outputs results -- '$(HOME) $$; a' -- || echo "code $?"
        vgpu fetch "$(kubectl get -n "$space" vgpujobs -o name)" here"#;
    assert_eq!(shell(&scope, &folder, script).ok(), "$(HOME) $$; a|--\ncode 42\nhere/answer.txt\n");
    assert_eq!(fs::read(folder.path().join("here/answer.txt")).unwrap(), b"42");
}

#[test]
fn a_manifest_is_suspended_resumed_and_seen_by_top() {
    let (scope, folder) = (Scope::shared(), tempfile::tempdir().unwrap());
    let job = script_job("idle", "trap 'exit 143' TERM; sleep 600 & wait", json!({"gpus": 1}));
    fs::write(folder.path().join("idle.json"), job.to_string()).unwrap();
    let run = |script| shell(&scope, &folder, script);
    assert_eq!(run("vgpu run idle.json --detach").ok(), "idle\n");
    let pod = scope.job_reaches("idle", "Running")["pod"].take();
    eventually("top to show the pod", || {
        run("vgpu top").outcome().stdout.contains(pod.as_str().unwrap()).then_some(())
    });
    assert_eq!(run(r#"kubectl_complete-vgpu resume -n "$space" i"#).ok(), "idle\n:4\n");
    assert!(run("vgpu fetch idle").refused().contains("no claim for its outputs"));
    run("vgpu suspend idle").ok();
    scope.job_reaches("idle", "Suspended");
    run("vgpu resume idle").ok();
    scope.job_reaches("idle", "Running");
}

#[test]
fn doctor_passes_a_whole_install() {
    let (scope, folder) = (Scope::shared(), tempfile::tempdir().unwrap());
    // A test before this one may have just restarted a part.
    let said = eventually("doctor to pass", || {
        Some(shell(&scope, &folder, "vgpu doctor").outcome()).filter(|outcome| outcome.succeeded)
    });
    assert!(said.stdout.contains("ok      job: a kernel gave the right result"), "{said:?}");
}
