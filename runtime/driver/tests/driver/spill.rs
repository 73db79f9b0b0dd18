//! Runs cases/spill.c, some of it under a real cgroup or on a small file system.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use crate::{case, passes};

/// `wrapper` is a shell script that gets `argument` as `$0`, and ends by running the case.
fn run(name: &str, wrapper: &str, argument: &Path) -> String {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let case = case(name);
    let mut command = Command::new("sh");
    command.args(["-euc", wrapper]).arg(argument).arg(case.get_program()).args(case.get_args());
    command.envs(case.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command.envs([("VGPU_MEMORY", "64Mi"), ("VGPU_SPILL", "256Mi")]);
    let (_, stderr) = passes(command.env("VGPU_SPILL_DIR", folder.path()));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    stderr
}

fn plainly(name: &str) -> String {
    run(name, r#"exec "$@""#, Path::new("sh"))
}

/// Runs a case in a cgroup below this process's own. Returns false if none can be made.
fn limited(name: &str, mib: u64) -> bool {
    let memberships = fs::read_to_string("/proc/self/cgroup").unwrap();
    let v1 = memberships.lines().find_map(|line| line.split_once(":memory:"));
    let (parent, file) = match v1 {
        Some((_, path)) => (format!("memory{path}"), "memory.limit_in_bytes"),
        None => (memberships.trim().trim_start_matches("0::").into(), "memory.max"),
    };
    let group = format!("/sys/fs/cgroup/{parent}/vgpu-test-{}-{name}", std::process::id());
    let group = Path::new(&group);
    let made = fs::create_dir(group).and_then(|()| fs::write(group.join(file), format!("{mib}M")));
    let outcome = made.is_ok().then(|| {
        std::panic::catch_unwind(|| run(name, r#"echo $$ >"$0/cgroup.procs"; exec "$@""#, group))
    });
    // The kernel compiler outlives the case by a moment.
    while fs::remove_dir(group).is_err_and(|error| error.kind() == ErrorKind::ResourceBusy) {
        std::thread::sleep(Duration::from_millis(10));
    }
    outcome.map(|stderr| assert_eq!(stderr.unwrap(), "")).is_some()
}

macro_rules! quiet_cases {
    ($($name:ident,)*) => {$(
        #[test]
        fn $name() {
            assert_eq!(plainly(stringify!($name)), "");
        }
    )*};
}

quiet_cases! {
    the_least_recently_used_goes_first_and_comes_back,
    the_host_loses_no_write_to_managed_memory,
    hints_steer_what_stays_in_ram,
    a_sweep_is_read_ahead,
    memory_for_another_process_stays_in_video_memory,
    scattered_work_reads_pages_and_not_chunks,
}

#[test]
fn kernels_and_copies_lose_no_write_while_data_moves() {
    for _ in 0..4 {
        assert_eq!(plainly("kernels_and_copies_lose_no_write_while_data_moves"), "");
    }
}

#[test]
fn one_buffer_may_be_larger_than_the_quota_and_the_cgroup() {
    let name = "one_buffer_may_be_larger_than_the_quota";
    assert!(limited(name, 128) || plainly(name).is_empty());
}

#[test]
fn a_growing_program_pushes_device_memory_out() {
    if !limited("a_growing_program_pushes_device_memory_out", 160) {
        eprintln!("SKIPPED: no memory cgroup can be made here");
    }
}

#[test]
fn a_full_disk_is_an_error_code() {
    assert!(plainly("a_file_size_limit_is_an_error_code").starts_with("vgpu: cannot spill more"));

    let image = tempfile::NamedTempFile::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let probe = r#"truncate -s 44M "$0"; mkfs.ext4 -q -m 0 -b 4096 -O ^has_journal "$0"
        unshare --mount mount -o loop "$0" /mnt"#;
    if !Command::new("sh").args(["-euc", probe]).arg(image.path()).status().unwrap().success() {
        return eprintln!("SKIPPED: no file system can be mounted here");
    }
    let mounted = r#"exec unshare --mount sh -euc \
        'mount -o loop "$0" "$VGPU_SPILL_DIR"; exec "$@"' "$0" "$@""#;
    let stderr = run("a_full_disk_is_an_error_code", mounted, image.path());
    assert!(stderr.lines().count() == 1 && stderr.contains("No space left"), "{stderr}");
}

#[test]
fn a_folder_that_cannot_hold_spill_is_named() {
    for (size, folder, complaint) in [
        ("1Gi", "/dev/shm", "VGPU_SPILL_DIR: cannot spill to /dev/shm: it is in memory"),
        ("1Gi", "/no/such", "VGPU_SPILL_DIR: cannot spill to /no/such: No such file"),
        ("1Pi", "/var/tmp", "VGPU_SPILL: \"1Pi\" is not a size of at most"),
    ] {
        let settings = [("VGPU_SPILL", size), ("VGPU_SPILL_DIR", folder)];
        let output = case("printing").envs(settings).output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success() && stderr.contains(complaint), "{stderr}");
    }
}
