//! Generates the gRPC stubs for the messages in `src/api.rs`, with no need for protoc.

use tonic_build::manual::{Builder, Method, MethodBuilder, Service};

fn method(name: &str, route: &str, request: &str, response: &str) -> MethodBuilder {
    Method::builder()
        .name(name)
        .route_name(route)
        .input_type(format!("crate::api::{request}"))
        .output_type(format!("crate::api::{response}"))
        .codec_path("tonic_prost::ProstCodec")
}

fn service<const N: usize>(package: &str, name: &str, methods: [MethodBuilder; N]) -> Service {
    let service = Service::builder().package(package).name(name);
    methods.into_iter().fold(service, |service, method| service.method(method.build())).build()
}

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let registration = [method("register", "Register", "RegisterRequest", "Empty")];
    let plugin = [
        method("options", "GetDevicePluginOptions", "Empty", "Options"),
        method("list_and_watch", "ListAndWatch", "Empty", "DeviceList").server_streaming(),
        method("prefer", "GetPreferredAllocation", "PreferRequest", "PreferResponse"),
        method("allocate", "Allocate", "AllocateRequest", "AllocateResponse"),
        method("pre_start", "PreStartContainer", "DeviceIds", "Empty"),
    ];
    Builder::new().build_transport(false).compile(&[
        service("v1beta1", "Registration", registration),
        service("v1beta1", "DevicePlugin", plugin),
        service("v1", "PodResourcesLister", [method("list", "List", "Empty", "PodList")]),
    ]);
}
