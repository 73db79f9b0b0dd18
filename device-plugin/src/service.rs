//! The calls that the kubelet makes.

use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::BoxStream;
use tokio::sync::Notify;
use tokio_stream::wrappers::WatchStream;
use tokio_util::sync::CancellationToken;
use tonic::{Request, Response, Status};
use tracing::{info, warn};
use vgpu_grant::Grant;

use crate::api::device_plugin_server::DevicePlugin;
use crate::api::{
    AllocateRequest, AllocateResponse, Choice, Device, DeviceIds, DeviceList, Empty, Options,
    PreferRequest, PreferResponse,
};
use crate::describe;
use crate::inventory::{Inventory, Unit};
use crate::store::Store;

/// Requiring `PreStartContainer` would keep containers from restarting while the plugin is away.
pub(crate) const OPTIONS: Options = Options { pre_start_required: false, has_preference: true };
const PUBLISH_RETRY: Duration = Duration::from_millis(500);

type Answer<T> = Result<Response<T>, Status>;

/// Serves one registration.
pub(crate) struct Service {
    pub inventory: Arc<dyn Inventory>,
    pub store: Arc<Store>,
    /// Signalled when the kubelet opens its stream.
    pub watched: Arc<Notify>,
    /// Ends the stream, and is cancelled when the stream ends.
    pub ended: CancellationToken,
}

impl Service {
    fn choose(&self, choice: Choice) -> DeviceIds {
        let Choice { available: mut free, required: mut ids, size } = choice;
        free.retain(|id| !ids.contains(id));
        self.inventory.rank(&ids, &mut free);
        free.truncate(usize::try_from(size).unwrap_or(0).saturating_sub(ids.len()));
        ids.append(&mut free);
        DeviceIds { ids }
    }

    /// An error from `Allocate` fails the pod for good, while the kubelet tries again to start a
    /// container whose files are late. So a full disk is waited out, not reported.
    fn publish(&self, grant: Grant) {
        let Err(error) = self.store.publish(&grant) else { return };
        warn!(error = describe(&error), "the container cannot start until this is mended");
        let store = self.store.clone();
        tokio::spawn(async move {
            while store.publish(&grant).is_err() {
                tokio::time::sleep(PUBLISH_RETRY).await;
            }
            info!(units = grant.units, "wrote the files of a delayed grant");
        });
    }
}

fn device(unit: Unit) -> Device {
    Device { id: unit.id, health: if unit.healthy { "Healthy" } else { "Unhealthy" }.into() }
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
        let lists = WatchStream::new(self.inventory.units()).map(move |units| {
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
        let mut containers = Vec::new();
        for DeviceIds { ids } in request.into_inner().containers {
            let grant = self.inventory.grant(&ids).map_err(|error| {
                warn!(%error, "refused an allocation");
                Status::invalid_argument(error.to_string())
            })?;
            info!(?ids, grant.cpu_millis, grant.memory_bytes, "granted a slice");
            containers.push(self.store.allocation(&grant));
            self.publish(grant);
        }
        Ok(Response::new(AllocateResponse { containers }))
    }

    /// A kubelet that follows [`OPTIONS`] never calls this.
    async fn pre_start(&self, _: Request<DeviceIds>) -> Answer<Empty> {
        Ok(Response::new(Empty {}))
    }
}
