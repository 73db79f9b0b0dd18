//! The plugin's own Node object: reads what it leaves for pods, and labels it with its backend.

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::core::v1::Node;
use kube::api::{Patch, PatchParams};
use kube::{Api, Client, ResourceExt};
use serde_json::json;
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};
use tracing::{info, warn};
use vgpu_grant::{BACKEND_LABEL, parse_bytes, parse_cpu_millis};

use crate::inventory::{Amounts, Inventory};

const FIRST_RETRY: Duration = Duration::from_millis(250);
const LAST_RETRY: Duration = Duration::from_secs(30);
const REQUEST_LIMIT: Duration = Duration::from_secs(10);
/// A restarted kubelet may post its new status after the plugin has registered.
const REFRESH: Duration = Duration::from_secs(300);

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("cannot read the node: {0}")]
    Read(Box<kube::Error>),
    #[error("cannot label the node: {0}")]
    Label(Box<kube::Error>),
    #[error("the node's status has no allocatable CPU and memory")]
    NoAllocatable,
    #[error("the API server did not answer within {REQUEST_LIMIT:?}")]
    Timeout,
}

pub struct OwnNode {
    api: Api<Node>,
    name: String,
    inventory: Arc<dyn Inventory>,
}

impl OwnNode {
    pub fn new(client: Client, name: String, inventory: Arc<dyn Inventory>) -> Self {
        Self { api: Api::all(client), name, inventory }
    }

    /// Returns once the inventory has been told what is allocatable.
    pub async fn measure(&self) {
        self.persist(|| self.read()).await;
    }

    /// Keeps the label and the inventory right. It looks after each registration, since a restarted
    /// kubelet may have new reservations or a new Node object.
    pub async fn follow(&self, registered: &Notify) {
        registered.notified().await;
        loop {
            self.persist(|| async { self.label(&self.read().await?).await }).await;
            let _ = timeout(REFRESH, registered.notified()).await;
        }
    }

    async fn read(&self) -> Result<Node, Error> {
        let node = self.api.get(&self.name).await.map_err(|error| Error::Read(error.into()))?;
        self.inventory.set_allocatable(allocatable(&node).ok_or(Error::NoAllocatable)?);
        Ok(node)
    }

    async fn label(&self, node: &Node) -> Result<(), Error> {
        let backend = self.inventory.backend().as_str();
        if node.labels().get(BACKEND_LABEL).is_none_or(|value| value != backend) {
            let patch = Patch::Merge(json!({"metadata": {"labels": {BACKEND_LABEL: backend}}}));
            let patched = self.api.patch(&self.name, &PatchParams::default(), &patch).await;
            patched.map_err(|error| Error::Label(error.into()))?;
            info!(node = self.name, backend, "labelled the node");
        }
        Ok(())
    }

    async fn persist<T, F: Future<Output = Result<T, Error>>>(&self, attempt: impl Fn() -> F) {
        let mut delay = FIRST_RETRY;
        while let Err(error) =
            timeout(REQUEST_LIMIT, attempt()).await.unwrap_or(Err(Error::Timeout))
        {
            warn!(node = self.name, %error, "trying again in {delay:?}");
            sleep(delay).await;
            delay = LAST_RETRY.min(delay * 2);
        }
    }
}

fn allocatable(node: &Node) -> Option<Amounts> {
    let amounts = node.status.as_ref()?.allocatable.as_ref()?;
    let memory = &amounts.get("memory")?.0;
    Some(Amounts {
        cpu_millis: parse_cpu_millis(&amounts.get("cpu")?.0).ok()?,
        // A reservation such as 1.1Gi leaves a fraction of a byte, written in thousandths.
        memory_bytes: match memory.strip_suffix('m') {
            Some(millis) => millis.parse::<u64>().ok()? / 1000,
            None => parse_bytes(memory).ok()?,
        },
    })
}
