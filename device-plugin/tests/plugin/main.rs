//! Runs the plugin's binary against a kubelet mock, over real sockets.

mod allocation;
mod api_server;
mod cards;
mod fake_cards;
mod fixture;
mod footprint;
mod health;
mod lifecycle;
mod metrics;
mod mock_kubelet;
mod node;
mod policies;
mod portability;
mod settings;
mod store;
mod wire;
