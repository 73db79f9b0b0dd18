//! Progress on standard error: a bar on a terminal, and a few plain lines for a log.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use vgpu_checkpoint::{status_line, wants_status_lines};

/// A log gets a line for each tenth of the work, but no more often and no less often than these.
const SOONEST: Duration = Duration::from_secs(1);
const LATEST: Duration = Duration::from_secs(60);

/// The least time between lines for the operator.
const STATUS_EVERY: Duration = Duration::from_secs(2);

pub struct Progress {
    bar: ProgressBar,
    total: u64,
    last_line: Instant,
    last_tenth: u64,
    for_status: bool,
}

impl Progress {
    pub fn new(name: &str, done: u64, total: u64) -> Self {
        let template = "{prefix} {wide_bar:.cyan/dim} {percent:>3}%  {elapsed}, {eta} left";
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = ProgressBar::new(total)
            .with_style(style.progress_chars("━╸─"))
            .with_prefix(name.to_owned())
            .with_position(done)
            .with_finish(ProgressFinish::AndClear);
        // What an earlier run did says nothing of this one's pace.
        bar.reset_eta();
        let for_status = wants_status_lines();
        let mut progress =
            Self { bar, total, last_line: Instant::now(), last_tenth: 0, for_status };
        if for_status {
            progress.status_line(done);
        }
        progress
    }

    fn status_line(&mut self, done: u64) {
        status_line(&format!("progress {done}/{}", self.total));
        self.last_line = Instant::now();
    }

    pub fn update(&mut self, done: u64) {
        let has_moved = self.bar.position() != done;
        self.bar.set_position(done);
        if self.for_status && has_moved && self.last_line.elapsed() >= STATUS_EVERY {
            self.status_line(done);
        }
        if self.for_status || !self.bar.is_hidden() || done >= self.total {
            return;
        }
        let percent = (u128::from(done) * 100 / u128::from(self.total)) as u64;
        let wait = if percent / 10 > self.last_tenth { SOONEST } else { LATEST };
        if self.last_line.elapsed() >= wait {
            let (name, total, seconds) =
                (self.bar.prefix(), self.total, self.bar.elapsed().as_secs());
            let _ = writeln!(
                io::stderr(),
                "{name}: {percent}%, {done} of {total} launches, {seconds} s"
            );
            (self.last_line, self.last_tenth) = (Instant::now(), percent / 10);
        }
    }
}
