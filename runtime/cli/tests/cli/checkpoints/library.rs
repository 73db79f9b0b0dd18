//! `libvgpu.so`, from programs that `vgpu cc` builds.

use std::collections::BTreeSet;

use super::*;

fn build(folder: &Folder, source: &str) -> impl Fn(&[&str]) -> Command {
    let source = repository().join(source);
    folder.vgpu(&["cc", source.to_str().unwrap(), "-lvgpu", "-o", "program"]).ok();
    |args| {
        let mut command = Command::new(folder.path("program"));
        command.args(args).current_dir(folder.path(""));
        command
    }
}

#[test]
fn a_cuda_program_resumes_after_sigterm_and_after_a_kill() {
    let folder = Folder::new();
    let plain = build(&folder, "e2e/programs/resume.cu");
    let saving = |args: &[&str]| {
        let mut command = plain(args);
        command.env("VGPU_CHECKPOINT_DIR", "saved").env("VGPU_CHECKPOINT_EVERY", "1ms");
        command
    };
    let checksum = |outcome: Outcome| outcome.ok().split_once(": ").unwrap().1.to_owned();
    let expected = checksum(Outcome::of(&mut plain(&["300"])));
    assert!(!folder.path("saved").exists());

    Outcome::of(&mut saving(&["300", "101"])).fails(143, "stopped by signal 15");
    assert_eq!(Outcome::of(&mut saving(&["300"])).ok(), format!("from step 101: {expected}"));

    // What was written in the background must be the buffers of the very step in its state.
    folder.forget_saved();
    let mut run = Running::start(&mut saving(&["2000000000"]));
    assert!(run.until(|| folder.saved().len() >= 2));
    run.end(Some(Signal::KILL));
    let restored = Outcome::of(&mut saving(&["0"])).ok();
    let (step, found) = restored["from step ".len()..].split_once(": ").unwrap();
    assert!(step != "0" && found == checksum(Outcome::of(&mut plain(&[step]))));
}

/// The check that also runs on a real card.
#[test]
fn a_cuda_program_moves_between_the_gate_and_a_cpu_slice() {
    let folder = Folder::new();
    drop(build(&folder, "e2e/programs/resume.cu"));
    fs::create_dir(folder.path("programs")).unwrap();
    fs::rename(folder.path("program"), folder.path("programs/resume")).unwrap();
    let mut check = Command::new(repository().join("e2e/gpu/checks/checkpoint"));
    check.current_dir(folder.path("")).env("BUNDLE", folder.path(""));
    check.env("VGPU", dist().join("bin/vgpu")).env("DRIVER", dist().join("lib/libcuda.so.1"));
    assert!(Outcome::of(&mut check).ok().contains("both directions"));
}

#[test]
fn each_call_keeps_its_contract() {
    let folder = Folder::new();
    folder.write("key", "a key of more than sixteen bytes");
    Outcome::of(&mut build(&folder, "runtime/cli/tests/cli/checkpoints/contract.cu")(&[])).ok();
    folder.vgpu(&["checkpoint", "export", "saved", "--key-file=key", "--output-dir=out/test"]).ok();
    assert_eq!(folder.npy::<f64>("..%2Fmanaged.npy"), (vec![2], vec![1.5, -2.0]));
}

#[test]
fn the_library_exports_what_the_header_declares() {
    let dist = dist();
    let header = fs::read_to_string(dist.join("include/vgpu.h")).unwrap();
    let declared = regex::Regex::new(r"(?m)^(?:vgpuStatus_t |const char \*)(vgpu\w+)\(").unwrap();
    let declared: BTreeSet<_> = declared.captures_iter(&header).map(|c| c[1].to_owned()).collect();
    let mut nm = Command::new("nm");
    let symbols =
        Outcome::of(nm.args(["-Dj", "--defined-only"]).arg(dist.join("lib/libvgpu.so.1")));
    assert_eq!(symbols.ok().lines().map(str::to_owned).collect::<BTreeSet<_>>(), declared);
}
