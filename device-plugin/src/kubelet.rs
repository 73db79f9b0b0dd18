//! Stays registered with the kubelet through its restarts.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use tokio::net::UnixListener;
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};
use tokio_stream::wrappers::UnixListenerStream;
use tokio_util::sync::CancellationToken;
use tonic::transport::{Channel, Endpoint, Server};
use tracing::{info, warn};
use vgpu_grant::RESOURCE;

use crate::api::device_plugin_server::DevicePluginServer;
use crate::api::registration_client::RegistrationClient;
use crate::api::{self, RegisterRequest};
use crate::service::{OPTIONS, Service};
use crate::{Plugin, describe};

/// The plugin's socket. It exists only while there is a kubelet to serve.
pub const SOCKET: &str = "vgpu.sock";
/// Also lets the kubelet finish with the old connection, which would take a new one down with it.
const RETRY: Duration = Duration::from_millis(200);
const SOCKET_CHECK: Duration = Duration::from_secs(1);
/// The kubelet gives up dialling back after 10 s.
const REGISTER_LIMIT: Duration = Duration::from_secs(15);
const DRAIN_LIMIT: Duration = Duration::from_secs(1);

#[derive(Debug, thiserror::Error)]
#[error("cannot reach the kubelet at {}", .0.display())]
pub struct Unreachable(PathBuf, #[source] tonic::transport::Error);

/// Why the plugin is not registered.
#[derive(Debug, thiserror::Error)]
enum Lost {
    #[error(transparent)]
    Unreachable(#[from] Unreachable),
    #[error("cannot listen at {}", .0.display())]
    Listen(PathBuf, #[source] io::Error),
    #[error("the kubelet refused the registration: {}", .0.message())]
    Refused(tonic::Status),
    #[error("the kubelet did not ask for the units within {REGISTER_LIMIT:?}")]
    Ignored,
    #[error("the kubelet closed its stream")]
    Stream,
    #[error("the plugin's socket was removed")]
    Socket,
}

impl Plugin {
    /// Serves the kubelet until `stop` is cancelled.
    pub async fn serve(self: &Arc<Self>, stop: &CancellationToken) {
        let mut reported = String::new();
        while !stop.is_cancelled() {
            let Err(lost) = self.session(stop).await else { continue };
            let reason = describe(&lost);
            if reason != reported {
                warn!(reason, "not registered; trying again");
                reported = reason;
            }
            sleep(RETRY).await;
        }
    }

    /// One registration, from its start to its loss.
    async fn session(self: &Arc<Self>, stop: &CancellationToken) -> Result<(), Lost> {
        // A starting kubelet deletes every socket and then listens, so ours must come after its.
        let kubelet = connect(&self.dir.join(api::KUBELET_SOCKET)).await?;
        let path = self.dir.join(SOCKET);
        let (socket, listener) = Socket::bind(&path).map_err(|error| Lost::Listen(path, error))?;

        // The kubelet dials back before it answers, so serving comes before registering.
        let (ended, watched) = (CancellationToken::new(), Arc::new(Notify::new()));
        let service =
            Service { plugin: self.clone(), watched: watched.clone(), ended: ended.clone() };
        let server = tokio::spawn(Server::builder().serve_with_incoming_shutdown(
            DevicePluginServer::new(service),
            UnixListenerStream::new(listener),
            ended.clone().cancelled_owned(),
        ));

        let outcome = tokio::select! {
            Err(lost) = self.register(kubelet, &watched) => Err(lost),
            () = ended.cancelled() => Err(Lost::Stream),
            () = socket.removed() => Err(Lost::Socket),
            () = stop.cancelled() => Ok(()),
        };
        // Cutting off an `Allocate` would fail its pod, so calls in flight may finish.
        ended.cancel();
        self.activity.is_registered.set(0);
        let _ = timeout(DRAIN_LIMIT, server).await;
        outcome
    }

    async fn register(&self, kubelet: Channel, watched: &Notify) -> Result<(), Lost> {
        let request = RegisterRequest {
            version: api::VERSION.into(),
            endpoint: SOCKET.into(),
            resource: RESOURCE.into(),
            options: Some(OPTIONS),
        };
        let handshake = async {
            RegistrationClient::new(kubelet).register(request).await.map_err(Lost::Refused)?;
            watched.notified().await;
            Ok::<_, Lost>(())
        };
        timeout(REGISTER_LIMIT, handshake).await.map_err(|_| Lost::Ignored)??;
        info!(units = self.inventory.units().borrow().len(), "registered with the kubelet");
        self.activity.is_registered.set(1);
        self.activity.registrations.inc();
        self.activity.registered.notify_one();
        Ok(())
    }
}

pub(crate) async fn connect(socket: &Path) -> Result<Channel, Unreachable> {
    let dial =
        async { Endpoint::try_from(format!("unix://{}", socket.display()))?.connect().await };
    dial.await.map_err(|error| Unreachable(socket.into(), error))
}

/// The socket's file, which is removed on drop.
struct Socket {
    path: PathBuf,
    inode: u64,
}

impl Socket {
    fn bind(path: &Path) -> io::Result<(Self, UnixListener)> {
        // A killed plugin leaves its socket behind. If it cannot be removed, `bind` says so.
        let _ = fs::remove_file(path);
        let listener = UnixListener::bind(path)?;
        Ok((Self { path: path.into(), inode: fs::metadata(path)?.ino() }, listener))
    }

    fn is_ours(&self) -> bool {
        fs::metadata(&self.path).is_ok_and(|file| file.ino() == self.inode)
    }

    async fn removed(&self) {
        while self.is_ours() {
            sleep(SOCKET_CHECK).await;
        }
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        if self.is_ours() {
            let _ = fs::remove_file(&self.path);
        }
    }
}
