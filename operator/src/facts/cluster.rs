//! Nodes, priority classes and Events.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{Event, Node};
use k8s_openapi::api::scheduling::v1::PriorityClass;
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use vgpu_crds::Backend;
use vgpu_grant::{BACKEND_LABEL, RESOURCE};

use super::Cause;
use super::quota::thousandths;

const CARD_LABEL: &str = "vgpu.spacewink.io/card";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeFacts {
    pub name: String,
    pub is_ready: bool,
    pub backend: Option<Backend>,
    pub card: Option<String>,
    pub units: i128,
    pub healthy_units: i128,
}

impl From<&Node> for NodeFacts {
    fn from(node: &Node) -> Self {
        let status = node.status.as_ref();
        let mut conditions = status.iter().flat_map(|status| status.conditions.iter().flatten());
        let units = |amounts: Option<&BTreeMap<String, Quantity>>| {
            amounts.and_then(|amounts| thousandths(&amounts.get(RESOURCE)?.0)).unwrap_or(0) / 1000
        };
        let backend = node.labels().get(BACKEND_LABEL);
        Self {
            name: node.name_any(),
            is_ready: conditions.any(|c| c.type_ == "Ready" && c.status == "True"),
            backend: backend.and_then(|name| serde_json::from_value(name.as_str().into()).ok()),
            card: node.labels().get(CARD_LABEL).cloned(),
            units: units(status.and_then(|status| status.capacity.as_ref())),
            healthy_units: units(status.and_then(|status| status.allocatable.as_ref())),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Priority {
    pub class: String,
    pub value: i32,
    /// Pods that name no class get this one.
    pub is_default: bool,
}

impl From<&PriorityClass> for Priority {
    fn from(class: &PriorityClass) -> Self {
        let is_default = class.global_default == Some(true);
        Self { class: class.name_any(), value: class.value, is_default }
    }
}

/// An Event that alone tells why a Job or pod is stuck, such as an admission policy's refusal.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Warning {
    /// The uid of the Job or pod.
    pub about: String,
    pub at: Option<Timestamp>,
    pub cause: Cause,
}

impl From<&Event> for Warning {
    fn from(event: &Event) -> Self {
        Self {
            about: event.involved_object.uid.clone().unwrap_or_default(),
            at: event.last_timestamp.as_ref().map(|time| time.0),
            cause: Cause::of(&event.reason, &event.message).unwrap_or_default(),
        }
    }
}

/// The device plugin's word that a card has failed. The kubelet does not tell a card's pods.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CardAlarm {
    pub node: String,
    pub at: Option<Timestamp>,
    /// The namespace and name of a pod that held a slice of the card.
    pub pod: Option<(String, String)>,
    pub message: String,
}

impl CardAlarm {
    pub fn is_one(event: &Event) -> bool {
        matches!(event.reason.as_deref(), Some("CardUnhealthy" | "SliceFailed"))
    }
}

impl From<&Event> for CardAlarm {
    fn from(event: &Event) -> Self {
        let message = event.message.clone().unwrap_or_default();
        let pod = message.rsplit(' ').next().and_then(|last| last.split_once('/'));
        let pod = pod.filter(|_| event.reason.as_deref() == Some("SliceFailed"));
        Self {
            node: event.involved_object.name.clone().unwrap_or_default(),
            at: event.event_time.as_ref().map(|time| time.0),
            pod: pod.map(|(namespace, name)| (namespace.into(), name.into())),
            message,
        }
    }
}
