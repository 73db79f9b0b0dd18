//! The compiler as a child that the host program cannot notice.
//!
//! An ordinary child would send SIGCHLD and turn up in the program's `wait()`, and an orphan comes
//! back to a program that is PID 1, as in most containers. A task cloned with no exit signal does
//! neither, but only until it calls `execve`. So such a task, the keeper, stays between us and the
//! compiler. It shares our memory and thread-local storage, so it makes only raw system calls.

use std::arch::asm;
use std::ffi::{CString, c_char, c_void};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;
use std::ptr;

use vgpu_abi::wire::{self, Reply, Request};

use crate::execute::signals;
use crate::memory::above_standard_streams;

pub(super) const CANNOT_EXECUTE: i32 = 127;

/// All that the keeper reads and writes.
struct Plan {
    socket: i32,
    argv: [*const c_char; 2],
    envp: Vec<*const c_char>,
    _strings: Vec<CString>,
    descriptor_limit: usize,
    stack: Vec<u128>,
    /// The compiler's wait status.
    status: i32,
}

pub(super) struct Process {
    socket: UnixStream,
    keeper: libc::pid_t,
    /// Ours again once the keeper has been reaped.
    plan: *mut Plan,
}

// SAFETY: the plan is not tied to the thread that made it.
unsafe impl Send for Process {}

impl Process {
    pub fn start(path: &Path) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let socket = above_standard_streams(ours.into())?.into();
        let theirs = above_standard_streams(theirs.into())?;
        let mut strings = vec![CString::new(path.as_os_str().as_bytes())?];
        for (name, value) in std::env::vars_os() {
            strings.push(CString::new([name.into_vec(), value.into_vec()].join(&b'='))?);
        }
        let mut plan = Box::new(Plan {
            socket: theirs.as_raw_fd(),
            argv: [strings[0].as_ptr(), ptr::null()],
            envp: strings[1..].iter().map(|text| text.as_ptr()).chain([ptr::null()]).collect(),
            _strings: strings,
            // SAFETY: the call has no requirements.
            descriptor_limit: unsafe { libc::sysconf(libc::_SC_OPEN_MAX) }.min(1 << 20) as usize,
            stack: vec![0; 2048],
            status: CANNOT_EXECUTE << 8,
        });
        let stack = plan.stack.as_mut_ptr_range().end;
        let plan = Box::into_raw(plan);
        // Both tasks keep every signal blocked: no handler of the program's runs in them, and a
        // Ctrl-C that the program survives does not fail its next compile.
        let keeper = signals::with_none(|| {
            // SAFETY: `keep` touches only the plan and its stack, which last until it is reaped.
            match unsafe { libc::clone(keep, stack.cast(), libc::CLONE_VM, plan.cast()) } {
                -1 => Err(io::Error::last_os_error()),
                keeper => Ok(keeper),
            }
        });
        // SAFETY: no keeper started, so the plan is still ours.
        let keeper = keeper.inspect_err(|_| drop(unsafe { Box::from_raw(plan) }))?;
        Ok(Self { socket, keeper, plan })
    }

    /// A compiler that was killed while idle is replaced, and fails nothing.
    pub fn is_alive(&self) -> bool {
        let mut socket = libc::pollfd { fd: self.socket.as_raw_fd(), events: 0, revents: 0 };
        // SAFETY: it points to one `pollfd`.
        unsafe { libc::poll(&mut socket, 1, 0) <= 0 }
    }

    /// Writes to a Unix socket raise no SIGPIPE.
    pub fn exchange(&mut self, request: &Request) -> io::Result<Reply> {
        wire::send(&mut self.socket, request)?;
        wire::receive(&mut self.socket)
    }

    /// Ends the compiler's input, and waits for it.
    pub fn finish(&mut self) -> Option<ExitStatus> {
        let plan = ptr::NonNull::new(std::mem::take(&mut self.plan))?;
        _ = self.socket.shutdown(std::net::Shutdown::Both);
        // SAFETY: a null status is allowed.
        while unsafe { libc::waitpid(self.keeper, ptr::null_mut(), libc::__WCLONE) } == -1 {
            if io::Error::last_os_error().kind() != io::ErrorKind::Interrupted {
                return None;
            }
        }
        // SAFETY: the keeper has ended.
        Some(ExitStatus::from_raw(unsafe { Box::from_raw(plan.as_ptr()) }.status))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.finish();
    }
}

/// # Safety
///
/// As for the system call.
unsafe fn syscall(number: libc::c_long, [a, b, c, d]: [usize; 4]) -> isize {
    let result;
    // SAFETY: passed on to the caller.
    unsafe {
        asm!(
            "syscall",
            inlateout("rax") number as isize => result,
            in("rdi") a, in("rsi") b, in("rdx") c, in("r10") d,
            out("rcx") _, out("r11") _,
        );
    }
    result
}

extern "C" fn keep(plan: *mut c_void) -> i32 {
    let plan = plan.cast::<Plan>();
    // SAFETY: `start` passed a live plan. The task has its own descriptors and signal actions.
    unsafe {
        let close_from = |first: usize| {
            if syscall(libc::SYS_close_range, [first, u32::MAX as usize, 0, 0]) != 0 {
                for descriptor in first..(*plan).descriptor_limit {
                    syscall(libc::SYS_close, [descriptor, 0, 0, 0]);
                }
            }
        };
        syscall(libc::SYS_dup2, [(*plan).socket as usize, 0, 0, 0]);
        syscall(libc::SYS_dup2, [(*plan).socket as usize, 1, 0, 0]);
        close_from(3);
        // If the program ignores SIGCHLD, there would be no status to wait for.
        let default_action = [0_usize; 4];
        let action = default_action.as_ptr() as usize;
        syscall(libc::SYS_rt_sigaction, [libc::SIGCHLD as usize, action, 0, 8]);
        // The child of a vfork may not touch the stack, so its whole life is in this block.
        let compiler: isize;
        asm!(
            "syscall", "test rax, rax", "jnz 2f",
            "mov eax, {execve}", "syscall",
            "mov eax, {exit}", "mov edi, {failure}", "syscall",
            "2:",
            execve = const libc::SYS_execve,
            exit = const libc::SYS_exit,
            failure = const CANNOT_EXECUTE,
            inlateout("rax") libc::SYS_vfork as isize => compiler,
            in("rdi") (*plan).argv[0], in("rsi") (*plan).argv.as_ptr(), in("rdx") (*plan).envp.as_ptr(),
            out("rcx") _, out("r11") _,
        );
        for descriptor in 0..3 {
            syscall(libc::SYS_close, [descriptor, 0, 0, 0]);
        }
        if compiler > 0 {
            syscall(libc::SYS_wait4, [compiler as usize, &raw mut (*plan).status as usize, 0, 0]);
        }
    }
    0
}
