//! The calls that the kubelet makes.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::StreamExt;
use futures::stream::BoxStream;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use tokio::sync::Notify;
use tokio::task::spawn_blocking;
use tokio_stream::wrappers::WatchStream;
use tokio_util::sync::CancellationToken;
use tonic::{Request, Response, Status};
use tracing::{info, warn};
use vgpu_grant::Grant;

use crate::api::device_plugin_server::DevicePlugin;
use crate::api::{
    AllocateRequest, AllocateResponse, Allocation, Choice, Device, DeviceIds, DeviceList, Empty,
    NumaNode, Options, PreferRequest, PreferResponse, Topology,
};
use crate::inventory::Unit;
use crate::store::Order;
use crate::{Plugin, describe};

/// Requiring `PreStartContainer` would keep containers from restarting while the plugin is away.
pub(crate) const OPTIONS: Options = Options { pre_start_required: false, has_preference: true };
const PUBLISH_RETRY: Duration = Duration::from_millis(500);

type Answer<T> = Result<Response<T>, Status>;

/// How the plugin is getting on with the kubelet.
pub struct Activity {
    /// Signalled after each registration.
    pub(crate) registered: Notify,
    /// Signalled after each allocation.
    pub(crate) allocated: Notify,
    /// Signalled once an allocation's files are written.
    pub(crate) wants_policies: Notify,
    pub(crate) is_registered: Gauge,
    pub(crate) registrations: Counter,
    pub(crate) allocate_seconds: Histogram,
    pub(crate) allocate_errors: Counter,
}

impl Default for Activity {
    fn default() -> Self {
        Self {
            registered: Notify::new(),
            allocated: Notify::new(),
            wants_policies: Notify::new(),
            is_registered: Gauge::default(),
            registrations: Counter::default(),
            allocate_seconds: Histogram::new([0.0005, 0.001, 0.002, 0.005, 0.02, 0.1, 1.0]),
            allocate_errors: Counter::default(),
        }
    }
}

/// Serves one registration.
pub(crate) struct Service {
    pub plugin: Arc<Plugin>,
    /// Signalled when the kubelet opens its stream.
    pub watched: Arc<Notify>,
    /// Ends the stream, and is cancelled when the stream ends.
    pub ended: CancellationToken,
}

impl Service {
    fn choose(&self, Choice { available, required, size }: Choice) -> DeviceIds {
        let size = usize::try_from(size).unwrap_or(0);
        DeviceIds { ids: self.plugin.inventory.choose(required, available, size) }
    }

    fn give(&self, DeviceIds { mut ids }: DeviceIds) -> Result<Allocation, Status> {
        let Plugin { inventory, store, events, activity, .. } = &*self.plugin;
        let slice = inventory.slice(&ids).map_err(|error| {
            warn!(%error, "refused an allocation");
            activity.allocate_errors.inc();
            Status::invalid_argument(error.to_string())
        })?;
        let Grant { backend, units, cpu_millis, memory_bytes, cards, .. } = &slice.grant;
        let parts = cards.iter().map(|c| format!("{} MiB of {}", c.memory_bytes >> 20, c.uuid));
        let parts = parts.collect::<Vec<_>>().join(", ");
        ids.sort();
        let (ids, on) = (ids.join(","), Some(&parts).filter(|parts| !parts.is_empty()));
        info!(ids, %backend, units, cpu_millis, memory_bytes, cards = on, "granted a slice");
        if cards.len() > 1 && !inventory.policy.whole_cards {
            let count = cards.len();
            let message = format!("A container's {units} units are {count} devices: {parts}");
            events.warning("SliceSplit", None, message);
        }
        let allocation = store.allocation(&slice);
        self.publish(store.order(slice));
        activity.allocated.notify_one();
        Ok(allocation)
    }

    /// An error from `Allocate` fails the pod for good, while the kubelet tries again to start a
    /// container whose files are late. So a full disk is waited out, not reported.
    fn publish(&self, order: Order) {
        let plugin = self.plugin.clone();
        let failure = plugin.store.publish(&order).err();
        tokio::spawn(async move {
            if let Some(error) = failure {
                warn!(error = describe(&error), "the container cannot start until this is mended");
                plugin.activity.allocate_errors.inc();
                while plugin.store.publish(&order).is_err() {
                    tokio::time::sleep(PUBLISH_RETRY).await;
                }
                info!(units = order.grant.units, "wrote the files of a delayed grant");
            }
            plugin.activity.wants_policies.notify_one();
            if let Ok(Err(error)) = spawn_blocking(move || plugin.store.flush(&order)).await {
                warn!(error = describe(&error), "the grant may not survive a loss of power");
            }
        });
    }
}

fn device(Unit { id, healthy, numa_node }: Unit) -> Device {
    let topology = numa_node.map(|id| Topology { nodes: vec![NumaNode { id: id.into() }] });
    Device { id, health: if healthy { "Healthy" } else { "Unhealthy" }.into(), topology }
}

#[tonic::async_trait]
impl DevicePlugin for Service {
    type ListAndWatchStream = BoxStream<'static, Result<DeviceList, Status>>;

    async fn options(&self, _: Request<Empty>) -> Answer<Options> {
        Ok(Response::new(OPTIONS))
    }

    async fn list_and_watch(&self, _: Request<Empty>) -> Answer<Self::ListAndWatchStream> {
        self.watched.notify_one();
        let guard = self.ended.clone().drop_guard();
        let lists = WatchStream::new(self.plugin.inventory.units()).map(move |units| {
            let _dropped_with_the_stream = &guard;
            Ok(DeviceList { devices: units.into_iter().map(device).collect() })
        });
        Ok(Response::new(lists.take_until(self.ended.clone().cancelled_owned()).boxed()))
    }

    async fn prefer(&self, request: Request<PreferRequest>) -> Answer<PreferResponse> {
        let choices = request.into_inner().containers.into_iter();
        Ok(Response::new(PreferResponse { containers: choices.map(|c| self.choose(c)).collect() }))
    }

    async fn allocate(&self, request: Request<AllocateRequest>) -> Answer<AllocateResponse> {
        let start = Instant::now();
        let containers = request.into_inner().containers.into_iter().map(|ids| self.give(ids));
        let containers = containers.collect::<Result<_, _>>();
        self.plugin.activity.allocate_seconds.observe(start.elapsed().as_secs_f64());
        Ok(Response::new(AllocateResponse { containers: containers? }))
    }

    /// A kubelet that follows [`OPTIONS`] never calls this.
    async fn pre_start(&self, _: Request<DeviceIds>) -> Answer<Empty> {
        Ok(Response::new(Empty {}))
    }
}
