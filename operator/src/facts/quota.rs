//! ResourceQuotas, and what a pod takes of them.

use k8s_openapi::api::core::v1::{ResourceQuota, ResourceRequirements};
use kube::ResourceExt;

/// What a quota can limit of a job's pod.
const RESOURCES: [&str; 7] = [
    "pods",
    "requests.vgpu.spacewink.io/gpu",
    "requests.cpu",
    "requests.memory",
    "requests.ephemeral-storage",
    "limits.cpu",
    "limits.memory",
];

/// A name with no prefix means the request.
fn slot(name: &str) -> Option<usize> {
    let is_short = matches!(name, "cpu" | "memory" | "ephemeral-storage");
    let prefix = if is_short { "requests." } else { "" };
    RESOURCES.iter().position(|known| known.strip_prefix(prefix) == Some(name))
}

/// A Kubernetes quantity, in thousandths.
pub(super) fn thousandths(text: &str) -> Option<i128> {
    const PREFIXES: [&str; 6] = ["K", "M", "G", "T", "P", "E"];
    let number = text.trim_end_matches(char::is_alphabetic);
    let power = |prefix: &str| Some(PREFIXES.iter().position(|p| *p == prefix)? as u32 + 1);
    let (times, over) = match &text[number.len()..] {
        "" => (1, 1),
        "m" => (1, 1000),
        "k" => (1000, 1),
        suffix => match suffix.strip_suffix('i') {
            Some(prefix) => (1024_i128.pow(power(prefix)?), 1),
            None => (1000_i128.pow(power(suffix)?), 1),
        },
    };
    let number = (number.parse::<f64>().ok()? * 1000.0).round() as i64;
    Some(i128::from(number) * times / over)
}

/// What one pod takes of each of [`RESOURCES`], in thousandths.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Demand([i64; RESOURCES.len()]);

impl Demand {
    pub fn of(&self, limit: &Limit) -> i128 {
        self.0[limit.slot].into()
    }
}

impl From<&ResourceRequirements> for Demand {
    fn from(resources: &ResourceRequirements) -> Self {
        Self(RESOURCES.map(|name| {
            let (amounts, name) = match name.split_once('.') {
                None => return 1000,
                Some(("requests", name)) => (&resources.requests, name),
                Some((_, name)) => (&resources.limits, name),
            };
            let amount = amounts.as_ref().and_then(|amounts| thousandths(&amounts.get(name)?.0));
            amount.unwrap_or(0).try_into().unwrap_or(i64::MAX)
        }))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Quota {
    pub name: String,
    pub limits: Vec<Limit>,
    scopes: Vec<Scope>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Limit {
    /// As the quota spells it.
    pub resource: String,
    slot: usize,
    pub hard: i128,
    pub used: i128,
}

impl Limit {
    /// An amount of this limit's resource, as a person would write it.
    pub fn show(&self, thousandths: i128) -> String {
        let whole = thousandths / 1000;
        match self.resource.ends_with("memory") || self.resource.ends_with("storage") {
            _ if thousandths % 1000 != 0 => format!("{thousandths}m"),
            true if whole > 0 && whole % (1 << 20) == 0 => format!("{}Mi", whole >> 20),
            _ => whole.to_string(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
struct Scope {
    name: String,
    operator: String,
    values: Vec<String>,
}

impl Quota {
    /// Whether it counts a job's pod of this priority class.
    pub fn covers(&self, class: Option<&str>) -> bool {
        self.scopes.iter().all(|Scope { name, operator, values }| {
            let is_listed = values.iter().any(|value| Some(&**value) == class);
            match (&**name, &**operator) {
                ("PriorityClass", "In") => is_listed,
                ("PriorityClass", "NotIn") => !is_listed,
                ("PriorityClass", "DoesNotExist") => class.is_none(),
                ("PriorityClass", _) => class.is_some(),
                // The pod has requests, and its deadline is the Job's.
                (name, _) => matches!(name, "NotBestEffort" | "NotTerminating"),
            }
        })
    }
}

impl From<&ResourceQuota> for Quota {
    fn from(quota: &ResourceQuota) -> Self {
        let spec = quota.spec.clone().unwrap_or_default();
        let status = quota.status.clone().unwrap_or_default();
        let limits = spec.hard.into_iter().flatten().filter_map(|(resource, hard)| {
            let [enforced, used] = [&status.hard, &status.used]
                .map(|amounts| thousandths(&amounts.as_ref()?.get(&resource)?.0));
            let hard = thousandths(&hard.0)?;
            // The API server goes by the status, which trails the spec. Until then nothing is free.
            let used = used.filter(|_| enforced == Some(hard)).unwrap_or(hard);
            Some(Limit { slot: slot(&resource)?, resource, hard, used })
        });
        let plain = spec.scopes.into_iter().flatten();
        let plain = plain.map(|name| Scope { name, operator: "Exists".into(), values: Vec::new() });
        let selected = spec.scope_selector.and_then(|selector| selector.match_expressions);
        let selected = selected.into_iter().flatten().map(|scope| Scope {
            name: scope.scope_name,
            operator: scope.operator,
            values: scope.values.unwrap_or_default(),
        });
        let scopes = plain.chain(selected).collect();
        Self { name: quota.name_any(), limits: limits.collect(), scopes }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_are_read_as_kubernetes_writes_them() {
        for (text, expected) in [
            ("0", 0),
            ("450m", 450),
            ("1.5", 1500),
            ("2k", 2_000_000),
            ("12e3", 12_000_000),
            ("1Ki", 1_024_000),
            ("1.5Gi", 1500 << 30),
            ("3M", 3_000_000_000),
            ("7Ei", 7000 << 60),
        ] {
            assert_eq!(thousandths(text), Some(expected), "{text}");
        }
        assert_eq!([thousandths("1GB"), thousandths("")], [None, None]);
    }
}
