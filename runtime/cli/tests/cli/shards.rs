//! Shards, here and as a cluster runs them: apart, in any order, and any number of times.

use std::fs;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::{Folder, Outcome, manifest};

/// Each shard numbers its share of 1,000 items. It needs no compiler, so that many runs are quick.
const JOB: &str = "
buffers:
  part: {dtype: i64, shape: [shardSize(1000), 2], fill: 1}
  all: {dtype: i64, shape: [1000, 2]}
  total: {dtype: i64, shape: [1]}
  last: {dtype: i64, shape: [1]}
steps:
  - op: part = multiply(part, shardStart(1000))
  - op: total = sum(part)
  - op: last = max(part)
  - gather: [{from: part, to: all}, {from: total, to: total, by: sum}, {from: last, to: last, by: max}]
  - op: all = add(all, 1)
outputs: [{buffer: all, file: all.npy}]
results: [{name: last, value: last}]
checks: [{expect: sum(all) == total + 2000}]";

impl Folder {
    fn pod(&self, run: &str, shard: u32, flags: &[&str]) -> Command {
        let report = format!("--report={shard}.json");
        let mut command = self.command(&[&["run", "job.yaml", &report], flags].concat());
        command.env("VGPU_RUN", run).env("VGPU_SHARD", shard.to_string()).env("VGPU_SHARDS", "3");
        command
    }

    fn pod_report(&self, shard: u32) -> Value {
        serde_json::from_slice(&fs::read(self.path(&format!("{shard}.json"))).unwrap()).unwrap()
    }

    /// Runs one shard, and tells whether it reports the job's result.
    fn gathers(&self, run: &str, shard: u32, flags: &[&str]) -> bool {
        Outcome::of(&mut self.pod(run, shard, flags)).ok();
        self.pod_report(shard)["results"][0]["value"] == "666"
    }

    /// Checks the output of three shards, and takes it away.
    fn take_all(&self) {
        let starts = [[1].repeat(666), [334].repeat(666), [667].repeat(668)];
        assert_eq!(self.npy::<i64>("all.npy").1, starts.concat());
        fs::remove_file(self.path("out/test/all.npy")).unwrap();
    }
}

#[test]
fn every_shard_runs_here_and_the_last_gathers() {
    let folder = Folder::new();
    folder.run_file(manifest(JOB) + "  shards: 3\n", &[]).ok();
    folder.take_all();
    assert_eq!(fs::read_dir(folder.path("out/test")).unwrap().count(), 0);
    folder.run(JOB, &[]).ok();
    assert_eq!(folder.npy::<i64>("all.npy").1, [1; 2000]);
    let short = JOB.replace("shardSize(1000)", "333");
    folder
        .run(&short, &["--shards=3"])
        .fails(2, "all has 2000 elements, and the shards' parts come to 1998");
}

#[test]
fn with_no_gather_each_shard_has_its_own_outputs_and_checkpoints() {
    let program = "
buffers: {a: {dtype: i32, shape: [1], fill: 10}}
steps: [{op: 'a = add(a, shard * shards)'}]
outputs: [{buffer: a, file: a.npy}]";
    let folder = Folder::new();
    folder.run(program, &["--shards=2", "--checkpoint-dir=saved"]).ok();
    assert_eq!([0, 1].map(|at| folder.npy::<i32>(&format!("shard-{at}/a.npy")).1), [[10], [12]]);
    assert_eq!(folder.report()["outputs"][1]["file"], "shard-1/a.npy");
    assert_eq!(vgpu_checkpoint::list(&folder.path("saved/shard-1")).unwrap().len(), 1);
    folder.run(program, &["--shards=3", "--checkpoint-dir=saved"]).fails(2, "saved/shard-0");

    let mut pod = folder.pod("", 2, &["--checkpoint-dir=saved"]);
    let stderr = Outcome::of(pod.env("VGPU_STATUS_LINES", "1")).stderr;
    assert!(
        stderr.starts_with("vgpu: progress 0/1\n")
            && stderr.ends_with("vgpu: saved checkpoint 1-1\n"),
        "{stderr}"
    );
    Outcome::of(&mut folder.pod("", 3, &[])).fails(2, "the first below the second");
}

#[test]
fn one_shard_gathers_however_often_each_is_run() {
    let folder = Folder::new();
    folder.write("job.yaml", manifest(JOB));
    // Another job's parts are not this one's.
    assert!(!folder.gathers("old", 1, &[]));
    assert_eq!([2, 2, 0].map(|shard| folder.gathers("new", shard, &[])), [false; 3]);

    // The shard that made the claim stops before it has written the output.
    fs::create_dir(folder.path("out/test/all.npy")).unwrap();
    Outcome::of(&mut folder.pod("new", 1, &[])).fails(1, "cannot write");
    fs::remove_dir(folder.path("out/test/all.npy")).unwrap();
    assert_eq!([0, 1].map(|shard| folder.gathers("new", shard, &[])), [false, true]);
    folder.take_all();

    // Nodes are lost after the end, before Kubernetes has heard of it.
    assert_eq!([2, 1].map(|shard| folder.gathers("new", shard, &[])), [false, true]);
    assert!(!folder.path("out/test/all.npy").exists());
}

#[test]
fn shards_that_end_together_gather_once_and_a_later_job_resumes_past_it() {
    let folder = Folder::new();
    folder.write("job.yaml", manifest(JOB));
    for run in ["first", "second"] {
        let start = |shard| {
            folder.pod(run, shard, &["--checkpoint-dir=saved"]).stdout(Stdio::null()).spawn()
        };
        for pod in [0, 1, 2].map(start) {
            assert!(pod.unwrap().wait().unwrap().success());
        }
        assert_eq!((0..3).filter(|&shard| folder.pod_report(shard)["gathered"] == true).count(), 1);
        folder.take_all();
    }
}

#[test]
fn shards_that_read_different_inputs_are_not_combined() {
    let folder = Folder::new();
    folder.write("job.yaml", manifest(JOB));
    let flags = ["--input=last=last.csv"];
    folder.write("last.csv", "1\n");
    assert_eq!([0, 1].map(|shard| folder.gathers("run", shard, &flags)), [false; 2]);
    folder.write("last.csv", "2\n");
    Outcome::of(&mut folder.pod("run", 2, &flags))
        .fails(2, "cannot gather shard 0: it read other inputs");
}
