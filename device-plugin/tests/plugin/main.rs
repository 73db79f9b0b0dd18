//! Runs the plugin's binary against a kubelet mock, over real sockets.

mod allocation;
mod api_server;
mod fixture;
mod lifecycle;
mod mock_kubelet;
mod node;
mod portability;
mod settings;
mod store;
mod wire;
