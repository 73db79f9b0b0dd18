//! Stops a launch that runs past the time limit.
//!
//! Kernels poll nothing. Their code is made unreadable, so each worker faults at its next
//! instruction there, and never inside the engine with a lock held.

use std::sync::{Arc, Condvar, Mutex, Once, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::{Launch, records, signals};
use crate::jit::Program;
use crate::{Context, Fault, lock, report};

struct Watched {
    seat: usize,
    deadline: Instant,
    context: Arc<Context>,
    program: Arc<Program>,
}

struct State {
    watched: Vec<Watched>,
    parked: bool,
}

static STATE: Mutex<State> = Mutex::new(State { watched: Vec::new(), parked: false });
static WAKE: Condvar = Condvar::new();

/// Watches a worker until it is dropped.
pub(super) struct Watch(usize);

impl Watch {
    pub fn new(launch: &Launch, seat: usize, limit: Duration) -> Self {
        static STARTED: Once = Once::new();
        STARTED.call_once(|| {
            let builder = thread::Builder::new().name("vgpu-watchdog".into());
            if let Err(error) = signals::with_none(|| builder.spawn(move || patrol(limit))) {
                report(format!("the time limit is not enforced: cannot start a thread: {error}"));
            }
        });
        let (context, program) = (launch.context.clone(), launch.program.clone());
        let mut state = lock(&STATE);
        state.watched.push(Watched { seat, deadline: Instant::now() + limit, context, program });
        if std::mem::take(&mut state.parked) {
            WAKE.notify_one();
        }
        Self(seat)
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        lock(&STATE).watched.retain(|watched| watched.seat != self.0);
    }
}

fn patrol(limit: Duration) -> ! {
    let mut state = lock(&STATE);
    loop {
        let now = Instant::now();
        for Watched { context, program, .. } in state.watched.extract_if(.., |w| w.deadline <= now)
        {
            if context.poison(Fault::TIMEOUT) {
                records::fault(
                    &context,
                    &program,
                    format!(": it ran for over {limit:?}"),
                    Fault::TIMEOUT,
                );
            }
            program.halt();
        }
        // Later arrivals have later deadlines, so only an empty list needs a wake-up.
        let next = state.watched.iter().map(|watched| watched.deadline - now).min();
        state.parked = next.is_none();
        let woken = WAKE.wait_timeout(state, next.unwrap_or(Duration::MAX));
        state = woken.unwrap_or_else(PoisonError::into_inner).0;
    }
}
