//! Behaves as a kubelet's device manager does towards a plugin.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use tokio::net::UnixListener;
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnixListenerStream;
use tokio_util::sync::{CancellationToken, DropGuard};
use tonic::transport::{Channel, Endpoint, Server};
use tonic::{Request, Response, Status, Streaming};
use vgpu_device_plugin::api::device_plugin_client::DevicePluginClient;
use vgpu_device_plugin::api::pod_resources_lister_server::*;
use vgpu_device_plugin::api::registration_server::{Registration, RegistrationServer};
use vgpu_device_plugin::api::*;

use crate::fixture::{Node, within};

pub struct Kubelet {
    registrations: mpsc::UnboundedReceiver<Connection>,
    _stop: DropGuard,
}

/// One registration. Dropping it closes the stream.
pub struct Connection {
    pub request: RegisterRequest,
    pub options: Options,
    pub client: DevicePluginClient<Channel>,
    pub stream: Streaming<DeviceList>,
}

struct Registrar {
    dir: PathBuf,
    refusals: Mutex<std::ops::Range<u32>>,
    registrations: mpsc::UnboundedSender<Connection>,
}

impl Kubelet {
    /// Deletes every socket in `dir`, listens, and refuses the first `refusals` registrations.
    pub fn start(dir: &Path, refusals: u32) -> Self {
        for entry in fs::read_dir(dir).unwrap() {
            // The plugin may be removing its socket at the same moment.
            let _ = fs::remove_file(entry.unwrap().path());
        }
        let listener = UnixListener::bind(dir.join("kubelet.sock")).unwrap();
        let (sender, registrations) = mpsc::unbounded_channel();
        let registrar =
            Registrar { dir: dir.into(), refusals: (0..refusals).into(), registrations: sender };
        let stop = CancellationToken::new();
        tokio::spawn(Server::builder().serve_with_incoming_shutdown(
            RegistrationServer::new(registrar),
            UnixListenerStream::new(listener),
            stop.clone().cancelled_owned(),
        ));
        Self { registrations, _stop: stop.drop_guard() }
    }

    pub async fn registration(&mut self) -> Connection {
        within("a registration", self.registrations.recv()).await.unwrap()
    }

    pub fn has_registration(&self) -> bool {
        !self.registrations.is_empty()
    }
}

#[tonic::async_trait]
impl Registration for Registrar {
    /// Dials back before it answers, and only once: a plugin that does not serve first fails.
    async fn register(&self, request: Request<RegisterRequest>) -> Result<Response<Empty>, Status> {
        if self.refusals.lock().unwrap().next().is_some() {
            return Err(Status::unavailable("not just now"));
        }
        let request = request.into_inner();
        let address = format!("unix://{}", self.dir.join(&request.endpoint).display());
        let channel = Endpoint::try_from(address).unwrap().connect().await.unwrap();
        let mut client = DevicePluginClient::new(channel);
        let options = client.options(Empty {}).await?.into_inner();
        let stream = client.list_and_watch(Empty {}).await?.into_inner();
        let _ = self.registrations.send(Connection { request, options, client, stream });
        Ok(Response::new(Empty {}))
    }
}

struct Lister(Arc<Mutex<PodList>>);

#[tonic::async_trait]
impl PodResourcesLister for Lister {
    async fn list(&self, _: Request<Empty>) -> Result<Response<PodList>, Status> {
        Ok(Response::new(self.0.lock().unwrap().clone()))
    }
}

impl Node {
    /// Serves the pod resources API. Each pod has a name, and one container with these units.
    pub fn list_pods(&self, pods: &[(&str, &[&str])]) -> Arc<Mutex<PodList>> {
        let held =
            |resource: &str, id| HeldDevices { resource: resource.into(), ids: strings(&[id]) };
        let pods = pods.iter().map(|(name, ids)| {
            let ours = ids.iter().map(|id| held(vgpu_grant::RESOURCE, id));
            let devices = ours.chain([held("example.com/other", "0")]).collect();
            let containers = vec![ContainerResources { name: "main".into(), devices }];
            PodResources { name: name.to_string(), namespace: "team".into(), containers }
        });
        let list = Arc::new(Mutex::new(PodList { pods: pods.collect() }));
        let dir = self.path("kubelet/pod-resources");
        fs::create_dir_all(&dir).unwrap();
        let incoming =
            UnixListenerStream::new(UnixListener::bind(dir.join("kubelet.sock")).unwrap());
        let service = PodResourcesListerServer::new(Lister(list.clone()));
        tokio::spawn(Server::builder().serve_with_incoming(service, incoming));
        list
    }
}

impl Connection {
    /// The next list.
    pub async fn devices(&mut self) -> Vec<Device> {
        within("a list", self.stream.message()).await.unwrap().unwrap().devices
    }

    /// The IDs in the next list, all of which must be healthy.
    pub async fn list(&mut self) -> Vec<String> {
        let devices = self.devices().await;
        assert!(devices.iter().all(|device| device.health == "Healthy"));
        devices.into_iter().map(|device| device.id).collect()
    }

    pub async fn try_allocate(
        &mut self,
        containers: &[&[&str]],
    ) -> Result<Vec<Allocation>, Status> {
        let containers = containers.iter().map(|ids| DeviceIds { ids: strings(ids) }).collect();
        Ok(self.client.allocate(AllocateRequest { containers }).await?.into_inner().containers)
    }

    pub async fn allocate(&mut self, ids: &[&str]) -> Allocation {
        self.try_allocate(&[ids]).await.unwrap().remove(0)
    }
}

pub fn strings(ids: &[&str]) -> Vec<String> {
    ids.iter().map(ToString::to_string).collect()
}
