//! News for an administrator. Each item is logged, and queued to become an Event on the Node.

use tokio::sync::mpsc;
use tracing::{info, warn};

/// While the API server is away, later items than these are only logged.
const BACKLOG: usize = 128;

pub struct Notice {
    pub is_warning: bool,
    pub reason: &'static str,
    pub message: String,
}

#[derive(Clone)]
pub struct Events(mpsc::Sender<Notice>);

impl Events {
    pub fn new() -> (Self, mpsc::Receiver<Notice>) {
        let (sender, notices) = mpsc::channel(BACKLOG);
        (Self(sender), notices)
    }

    pub fn warning(&self, reason: &'static str, card: Option<&str>, message: String) {
        warn!(reason, card, "{message}");
        self.queue(true, reason, card, message);
    }

    pub fn normal(&self, reason: &'static str, card: Option<&str>, message: String) {
        info!(reason, card, "{message}");
        self.queue(false, reason, card, message);
    }

    fn queue(&self, is_warning: bool, reason: &'static str, card: Option<&str>, message: String) {
        let message = card.map_or(String::new(), |uuid| format!("{uuid}: ")) + &message;
        let _ = self.0.try_send(Notice { is_warning, reason, message });
    }
}
