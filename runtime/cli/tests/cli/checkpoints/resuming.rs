//! Stopping a `program` and going on with it.

use super::*;

#[test]
fn a_signal_saves_and_a_second_run_resumes() {
    let folder = Folder::with_job();
    let expected = folder.unbroken_cells();
    for (signal, code) in [(Signal::INT, 130), (Signal::TERM, 143)] {
        let has_started = || !folder.saved_files("writer").is_empty();
        let stopped = folder.interrupt(&[], signal, has_started);
        stopped.fails(code, "the next run resumes from checkpoint 1-1");
        assert_eq!(folder.report()["error"]["reason"], "Stopped");
        folder.resume(&[]).fails(0, "resumed from checkpoint 1-1");
        assert!(folder.take_cells() == expected);
        assert_eq!(folder.report()["resumedFrom"], "1-1");
    }
    assert!(folder.resume(&[]).ok().contains(" 0 launches"));
    assert!(folder.take_cells() == expected);
}

#[test]
fn a_job_s_own_settings_apply_here_too() {
    let folder = Folder::new();
    let job = |more| format!("{}  checkpoint: {{claimName: work, {more}}}\n", manifest(JOB));
    folder.run_file(job("every: 0s"), &[]).fails(2, "must be a time above zero");
    folder.run_file(job("secretKeyRef: {name: a, key: b}"), &[]).fails(2, "--checkpoint-key-file");
    folder.write("job.yaml", job("every: 1ms, keep: 4"));
    let saved = || vgpu_checkpoint::list(&folder.path("out/test/checkpoints")).unwrap_or_default();
    let mut run = Running::start(&mut folder.command(&["run", "job.yaml", ENDLESS]));
    run.until(|| saved().last().is_some_and(|id| id.number > 6));
    run.end(Some(Signal::TERM)).fails(143, "stopped");
    assert_eq!(saved().len(), 4);
}

#[test]
fn only_the_same_computation_resumes() {
    let folder = Folder::new();
    let job = "
params: {by: 2.0}
source: '__global__ void scale(int *a, int by) { a[threadIdx.x] *= by; }'
buffers: {a: {dtype: i32, values: [1, 2]}}
steps: [{launch: 'scale(a, by)', grid: [1], block: [2]}]
outputs: [{buffer: a, file: a.npy}]";
    folder.run(job, &[]).ok();
    let input = |name| fs::copy(folder.path("out/test/a.npy"), folder.path(name)).unwrap();
    input("in.npy");
    input("moved.npy");
    let job = job.replace("values: [1, 2]", "file: in.npy");
    let flags = ["--checkpoint-dir=saved"];
    folder.run(&job, &flags).ok();

    let same = job.replace("2.0", "2").replace("in.npy", "moved.npy") + "\nchecks: [expect: a > 3]";
    folder.run(&same, &flags).fails(0, "resumed from");
    let before = folder.saved_files("writer");
    input("moved.npy");
    for other in [job.replace("2.0", "3"), job.replace("*=", "+="), same] {
        folder.run(&other, &flags).fails(2, "is from a different program");
        assert_eq!(folder.report()["error"]["reason"], "CheckpointRefused");
    }
    assert_eq!(folder.saved_files("writer"), before);
}

#[test]
fn checkpoints_of_the_first_release_resume() {
    let fixture = repository().join("runtime/checkpoint/tests/store/v1");
    let key = format!("--checkpoint-key-file={}", fixture.join("key").display());
    for (name, flags) in [("plain", &[][..]), ("encrypted", &[&*key])] {
        let folder = Folder::new();
        fs::copy(fixture.join("job.yaml"), folder.path("job.yaml")).unwrap();
        fs::create_dir(folder.path("saved")).unwrap();
        for file in fixture.join(name).read_dir().unwrap().map(Result::unwrap) {
            fs::copy(file.path(), folder.path("saved").join(file.file_name())).unwrap();
        }
        folder.resume(flags).fails(0, "resumed from checkpoint 1-");
        assert_eq!(folder.report()["checksPassed"], 3);
    }
}

#[test]
fn checkpoints_are_listed_verified_and_exported() {
    let folder = Folder::with_job();
    folder.write("key", "a key of more than sixteen bytes\n");
    folder.resume(&["--checkpoint-key-file=key", "--checkpoint-every=1h"]).ok();
    let ask = |args: &[&str]| folder.vgpu(&[&["checkpoint"], args, &["--key-file=key"]].concat());

    let table = ask(&["list", "saved"]).ok();
    let row = table.lines().nth(1).unwrap();
    assert!(row.starts_with("1-1 ") && row.ends_with("salt, cells, next, table"), "{table}");
    let json: serde_json::Value =
        serde_json::from_str(&ask(&["list", "saved", "--json"]).ok()).unwrap();
    assert_eq!(json[0]["bytes"], 3 * 4 * 49152 + 4);
    assert!(folder.vgpu(&["checkpoint", "list", "saved"]).ok().contains("no key was given"));
    assert_eq!(ask(&["verify", "saved"]).ok(), "1-1       ok\n");

    ask(&["export", "saved", "cell"]).fails(1, "there is no buffer cell; the buffers are");
    ask(&["export", "saved", "cells"]).ok();
    assert!(fs::read(folder.path("cells.npy")).unwrap() == folder.take_cells());
    assert!(!folder.path("table.npy").exists());

    fs::write(&folder.saved_files("data")[0], "").unwrap();
    let verdict = ask(&["verify", "saved"]);
    assert!(verdict.code == Some(1) && verdict.stdout.contains("cut short"), "{}", verdict.stdout);
    ask(&["export", "saved"]).fails(1, "there is no whole checkpoint");
    ask(&["verify", "out"]).fails(1, "there is no checkpoint");
}

#[test]
fn buffers_that_leave_little_or_no_room_for_a_copy_resume_too() {
    let folder = Folder::with_job();
    let expected = folder.unbroken_cells();
    for percent in ["0", "1"] {
        let mut command = folder.saving(&[OFTEN, "--memory=32Mi"]);
        let mut run = Running::start(command.env("VGPU_CHECKPOINT_SNAPSHOT_PERCENT", percent));
        run.until(|| folder.saved().last().is_some_and(|id| id.number > 3));
        run.end(Some(Signal::KILL));
        folder.resume(&[]).fails(0, "resumed from");
        assert!(folder.take_cells() == expected);
        folder.forget_saved();
    }
}

#[test]
fn buffers_that_spill_are_saved_and_restored() {
    let folder = Folder::new();
    let program = "
source: '__global__ void count(unsigned *a) { int i = blockIdx.x * 256 + threadIdx.x; a[i] += i; }'
buffers: {a: {dtype: u32, shape: [2 ** 24]}}
steps: [{launch: count(a), threads: [2 ** 24]}]
checks: [{expect: 'a[1] + a[2 ** 23] + a[-1] == 3 * 2 ** 23'}]";
    folder.write("job.yaml", manifest(program));
    folder.resume(&["--memory=32Mi"]).fails(2, "out of device memory");
    folder.write("job.yaml", manifest(program) + "  spill: 128Mi\n");
    folder.resume(&["--memory=32Mi"]).ok();
    folder.resume(&["--memory=32Mi"]).fails(0, "resumed from checkpoint 1-1");
}

#[test]
fn a_checkpoint_moves_between_the_gate_and_a_cpu_slice() {
    let folder = Folder::with_job();
    let expected = folder.unbroken_cells();
    let driver = format!("--driver={}", dist().join("lib/libcuda.so.1").display());
    let (card, cpu) = ([&*driver, "--memory=1Gi", "--threads=1"], ["--memory=64Mi", "--threads=3"]);
    for (from, to) in [(&card[..], &cpu[..]), (&cpu, &card)] {
        folder.stop_midway(from);
        folder.resume(to).fails(0, "resumed from");
        assert!(folder.take_cells() == expected);
    }
}
