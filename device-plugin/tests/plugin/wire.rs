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
    let devices = vec![Device { id: "i".into(), health: "H".into() }];
    check(DeviceList { devices }, b"\x0a\x06\x0a\x01i\x12\x01H");

    let choice = Choice { available: vec!["x".into()], required: vec!["y".into()], size: 2 };
    check(PreferRequest { containers: vec![choice] }, b"\x0a\x08\x0a\x01x\x12\x01y\x18\x02");
    let containers = vec![DeviceIds { ids: vec!["x".into()] }];
    check(PreferResponse { containers: containers.clone() }, b"\x0a\x03\x0a\x01x");
    check(AllocateRequest { containers }, b"\x0a\x03\x0a\x01x");

    let mounts = vec![Mount { container_path: "i".into(), host_path: "o".into(), read_only: true }];
    let cdi_devices = vec![CdiDevice { name: "n".into() }];
    check(
        AllocateResponse { containers: vec![Allocation { mounts, cdi_devices }] },
        b"\x0a\x0f\x12\x08\x0a\x01i\x12\x01o\x18\x01\x2a\x03\x0a\x01n",
    );
}
