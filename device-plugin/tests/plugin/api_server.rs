//! An API server on loopback that holds one Node, `worker`, its Events, one namespace, and policies.

use std::fs;
use std::sync::{Arc, Mutex};

use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::{Method, Request, Response};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::fixture::{Node, until};

pub const WORKER: &str = "--node-name=worker";

pub struct State {
    pub down: bool,
    pub cpu: &'static str,
    pub memory: &'static str,
    pub labels: Value,
    /// Those of the namespace `team`.
    pub annotations: Value,
    pub policies: Value,
    pub reads: u32,
    pub patches: Vec<Value>,
    /// Each as `TYPE REASON NOTE`.
    pub events: Vec<String>,
}

impl Default for State {
    fn default() -> Self {
        let (patches, events) = Default::default();
        let (labels, annotations, policies) = (json!({}), json!({}), json!([]));
        Self {
            down: false,
            cpu: "4",
            memory: "8Gi",
            labels,
            annotations,
            policies,
            reads: 0,
            patches,
            events,
        }
    }
}

/// The Events, once there are `count`.
pub async fn events(api: &Mutex<State>, count: usize) -> Vec<String> {
    until("Events", || api.lock().unwrap().events.len() >= count).await;
    api.lock().unwrap().events.clone()
}

/// Serves `state`, and writes the node's kubeconfig to match.
pub async fn start(node: &Node, state: State) -> Arc<Mutex<State>> {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let server = format!("http://{}", listener.local_addr().unwrap());
    let kubeconfig = json!({
        "current-context": "test",
        "contexts": [{"name": "test", "context": {"cluster": "test"}}],
        "clusters": [{"name": "test", "cluster": {"server": server}}],
    });
    fs::write(node.path("kubeconfig"), kubeconfig.to_string()).unwrap();

    let state = Arc::new(Mutex::new(state));
    let served = state.clone();
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let state = served.clone();
            let service = hyper::service::service_fn(move |request| answer(request, state.clone()));
            tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
        }
    });
    state
}

async fn answer(
    request: Request<Incoming>,
    state: Arc<Mutex<State>>,
) -> hyper::http::Result<Response<String>> {
    let (head, body) = request.into_parts();
    let body = body.collect().await.unwrap().to_bytes();
    let mut state = state.lock().unwrap();
    if state.down {
        let status = json!({"status": "Failure", "message": "etcd is away", "code": 500});
        return Response::builder().status(500).body(status.to_string());
    }
    if head.uri.path() == "/apis/events.k8s.io/v1/namespaces/default/events" {
        let event: Value = serde_json::from_slice(&body).unwrap();
        assert_eq!(event["regarding"]["name"], "worker");
        state.events.push(["type", "reason", "note"].map(|f| event[f].as_str().unwrap()).join(" "));
        return Response::builder().body(event.to_string());
    }
    if head.uri.path() == "/api/v1/namespaces/team" {
        let namespace = json!({"metadata": {"name": "team", "annotations": state.annotations}});
        return Response::builder().body(namespace.to_string());
    }
    if head.uri.path() == "/apis/vgpu.spacewink.io/v1alpha1/vgpupolicies" {
        return Response::builder().body(json!({"items": state.policies}).to_string());
    }
    assert_eq!(head.uri.path(), "/api/v1/nodes/worker");
    if head.method == Method::PATCH {
        let patch: Value = serde_json::from_slice(&body).unwrap();
        let labels = state.labels.as_object_mut().unwrap();
        labels.extend(patch["metadata"]["labels"].as_object().unwrap().clone());
        labels.retain(|_, value| !value.is_null());
        state.patches.push(patch);
    } else {
        state.reads += 1;
    }
    let node = json!({
        "metadata": {"name": "worker", "labels": state.labels},
        "status": {"allocatable": {"cpu": state.cpu, "memory": state.memory}},
    });
    Response::builder().body(node.to_string())
}
