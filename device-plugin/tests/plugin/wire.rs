//! The mock shares the plugin's types, so these bytes, worked out from the kubelet's field numbers,
//! are what holds those types to the protocol.

use prost::Message;
use vgpu_device_plugin::api::*;

#[track_caller]
fn check(message: impl Message, bytes: &[u8]) {
    assert_eq!(message.encode_to_vec(), bytes);
}

#[test]
fn messages_have_the_kubelets_field_numbers() {
    let options = Some(Options { pre_start_required: false, has_preference: true });
    check(
        RegisterRequest {
            version: "v".into(),
            endpoint: "s".into(),
            resource: "r".into(),
            options,
        },
        b"\x0a\x01v\x12\x01s\x1a\x01r\x22\x02\x10\x01",
    );
    let topology = Some(Topology { nodes: vec![NumaNode { id: 7 }] });
    let devices = vec![Device { id: "i".into(), health: "H".into(), topology }];
    check(DeviceList { devices }, b"\x0a\x0c\x0a\x01i\x12\x01H\x1a\x04\x0a\x02\x08\x07");

    let choice = Choice { available: vec!["x".into()], required: vec!["y".into()], size: 2 };
    check(PreferRequest { containers: vec![choice] }, b"\x0a\x08\x0a\x01x\x12\x01y\x18\x02");
    let containers = vec![DeviceIds { ids: vec!["x".into()] }];
    check(PreferResponse { containers: containers.clone() }, b"\x0a\x03\x0a\x01x");
    check(AllocateRequest { containers }, b"\x0a\x03\x0a\x01x");

    let mounts = vec![Mount { container_path: "i".into(), host_path: "o".into(), read_only: true }];
    let cdi_devices = vec![CdiDevice { name: "n".into() }];
    check(
        AllocateResponse {
            containers: vec![Allocation { mounts, cdi_devices, ..Default::default() }],
        },
        b"\x0a\x0f\x12\x08\x0a\x01i\x12\x01o\x18\x01\x2a\x03\x0a\x01n",
    );
    let (container_path, host_path, permissions) = ("i".into(), "o".into(), "r".into());
    let devices = vec![DeviceFile { container_path, host_path, permissions }];
    check(
        Allocation { env: [("k".into(), "v".into())].into(), devices, ..Default::default() },
        b"\x0a\x06\x0a\x01k\x12\x01v\x1a\x09\x0a\x01i\x12\x01o\x1a\x01r",
    );

    let devices = vec![HeldDevices { resource: "r".into(), ids: vec!["x".into()] }];
    let containers = vec![ContainerResources { name: "m".into(), devices }];
    check(
        PodList {
            pods: vec![PodResources { name: "p".into(), namespace: "n".into(), containers }],
        },
        b"\x0a\x13\x0a\x01p\x12\x01n\x1a\x0b\x0a\x01m\x12\x06\x0a\x01r\x12\x01x",
    );
}
