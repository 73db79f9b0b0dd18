//! Kills, damage, a full disk and a second writer.

use std::env;

use rustix::process::{Resource, Rlimit, prlimit};

use super::*;

/// VGPU_TEST_KILLS and VGPU_TEST_SEED make this a long run.
#[test]
fn killed_at_random_moments_it_ends_as_an_unbroken_run() {
    let setting = |name, default| env::var(name).map_or(default, |text| text.parse().unwrap());
    let wanted = setting("VGPU_TEST_KILLS", 10);
    let mut random = fastrand::Rng::with_seed(setting("VGPU_TEST_SEED", 1));
    let folder = Folder::with_job();
    let expected = folder.unbroken_cells();
    let (mut kills, mut in_writes, mut endings) = (0, 0, 0);
    loop {
        let (newest, writers) = (folder.saved().pop(), folder.saved_files("writer").pop());
        let mut run = Running::start(&mut folder.saving(&[OFTEN]));
        // Most moments are counted from an event, so that few kills fall on the compiler.
        let latest_micros = match random.u64(..10) {
            0 => 200_000,
            1 | 2 => {
                run.until(|| folder.saved_files("writer").pop() > writers);
                3000
            }
            _ => {
                run.until(|| folder.saved().pop() > newest);
                20_000
            }
        };
        sleep(Duration::from_micros(random.u64(..=latest_micros)));
        let Outcome { code, stdout, stderr } = run.end((kills < wanted).then_some(Signal::KILL));

        assert!(!stderr.contains("vgpu:") && !stderr.contains("error"), "{stderr}");
        let has_run = code == Some(0) || folder.saved().pop() > newest;
        if let Some(id) = newest.filter(|_| has_run) {
            assert!(stderr.contains(&format!("resumed from checkpoint {id},")), "{stdout}{stderr}");
        }
        if code == Some(0) {
            assert!(folder.take_cells() == expected, "after {kills} kills");
            endings += 1;
            if kills == wanted {
                break;
            }
            folder.forget_saved();
        } else {
            assert_eq!(code, Some(137), "{stderr}");
            let last = |kind| folder.saved_files(kind).pop().map(|path| path.with_extension(""));
            in_writes += u64::from(last("data") > last("checkpoint"));
            kills += 1;
        }
    }
    println!("{kills} kills, {in_writes} with a write under way; {endings} runs to the end");
}

#[test]
fn damage_costs_at_most_one_checkpoint() {
    let folder = Folder::with_job();
    let expected = folder.unbroken_cells();
    let flip: fn(&mut Vec<u8>) = |bytes| bytes[100] ^= 4;
    let halve: fn(&mut Vec<u8>) = |bytes| bytes.truncate(bytes.len() / 2);
    let cases = [
        ("checkpoint", flip, "falling back to checkpoint"),
        ("checkpoint", halve, "falling back to checkpoint"),
        ("data", flip, "repaired from parity"),
    ];
    for (kind, damage, words) in cases {
        folder.stop_midway(&[]);
        let path = folder.saved_files(kind).pop().unwrap();
        let mut bytes = fs::read(&path).unwrap();
        damage(&mut bytes);
        fs::write(path, bytes).unwrap();
        assert_eq!(folder.vgpu(&["checkpoint", "verify", "saved"]).code, Some(1));
        let outcome = folder.resume(&[]);
        outcome.fails(0, words);
        outcome.fails(0, "resumed from");
        assert!(folder.take_cells() == expected);
    }
}

/// A limit on the size of files makes writes fail part of the way, as a full disk does.
#[test]
fn a_full_disk_stops_neither_the_work_nor_the_next_run() {
    let folder = Folder::with_job();
    let plain = folder.saving(&[OFTEN, ENDLESS, "--checkpoint-keep=1"]);
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"trap '' XFSZ; exec "$@" 2>log"#, "sh"]).current_dir(folder.path(""));
    shell.arg(plain.get_program()).args(plain.get_args());
    let mut run = Running::start(shell.envs(plain.get_envs().map(|(k, v)| (k, v.unwrap()))));
    let log = || fs::read_to_string(folder.path("log")).unwrap();
    let set_limit = |run: &Running, current| {
        prlimit(Some(run.pid()), Resource::Fsize, Rlimit { current, maximum: None }).unwrap();
    };

    assert!(run.until(|| folder.saved().last().is_some_and(|id| id.number > 5)), "{}", log());
    set_limit(&run, Some(100_000));
    assert!(
        run.until(|| log().matches("the work goes on: cannot write").count() >= 3),
        "{}",
        log()
    );
    let last_good = folder.saved();
    folder.vgpu(&["checkpoint", "verify", "saved"]).ok();
    set_limit(&run, None);
    assert!(run.until(|| folder.saved().last() > last_good.last()), "{}", log());

    let failures = log().matches("the work goes on").count();
    set_limit(&run, Some(100_000));
    assert!(run.until(|| log().matches("the work goes on").count() > failures + 1));
    let last_good = folder.saved();
    assert_eq!(run.end(Some(Signal::TERM)).code, Some(1), "{}", log());
    assert_eq!(folder.report()["error"]["reason"], "CheckpointError");
    assert_eq!(folder.saved(), last_good);
    folder.vgpu(&["checkpoint", "verify", "saved"]).ok();
}

#[test]
fn a_run_that_was_cut_off_and_replaced_stops() {
    let folder = Folder::with_job();
    let start = || Running::start(&mut folder.saving(&[OFTEN, ENDLESS]));
    let mut old = start();
    assert!(old.until(|| folder.saved().len() >= 2));
    kill_process(old.pid(), Signal::STOP).unwrap();
    let mut new = start();
    assert!(new.until(|| folder.saved().last().is_some_and(|id| id.writer == 2)));
    new.end(Some(Signal::TERM)).fails(143, "resumed from checkpoint 1-");

    let successors = folder.saved();
    old.end(Some(Signal::CONT)).fails(1, "another run has taken over");
    assert_eq!(folder.saved(), successors);
    folder.vgpu(&["checkpoint", "verify", "saved"]).ok();
}
