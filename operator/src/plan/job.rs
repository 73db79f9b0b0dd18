//! The batch/v1 Job for a `VGPUJob`. Its pods always pass Pod Security `restricted`.

use std::collections::BTreeMap;

use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube::{Resource, ResourceExt};
use serde_json::{Value, json};
use vgpu_checkpoint::{DIR_VAR, EVERY_VAR, KEEP_VAR, KEY_FILE_VAR};
use vgpu_crds::{
    Backend, CHECKPOINT_DIR, EXIT_PERMANENT, JOB_LABEL, OUTPUT_DIR, Resources, VGPUJobSpec, Volume,
};
use vgpu_grant::{
    BACKEND_LABEL, HEADROOM_BYTES, QuantityError, RESOURCE, SPILL_DIR_VAR, SPILL_VAR, parse_bytes,
    parse_cpu_millis,
};

use super::Settings;
use crate::facts::{CONTAINER, SUSPEND_ANNOTATION, StoredJob};

/// The conventional "nonroot" user and group.
const USER: i32 = 65532;

/// A `program` travels in its pod's annotation and is mounted from there. Unlike a ConfigMap it
/// cannot be missing or edited, and the operator needs no right to write one.
const MANIFEST_ANNOTATION: &str = "vgpu.spacewink.io/manifest";
const MANIFEST_DIR: &str = "/etc/vgpu-job";
const MANIFEST_FILE: &str = "job.json";

/// A file, since a variable would be handed to every process that the job starts.
const KEY_DIR: &str = "/etc/vgpu-key";
const KEY_FILE: &str = "key";

const SPILL_DIR: &str = "/var/lib/vgpu/spill";
/// The kubelet evicts a pod over its volume's limit, and counts the file system's own blocks too.
const SPILL_SLACK_BYTES: u64 = 64 << 20;

const TERMINATION_LOG: &str = "/dev/termination-log";

pub fn build(
    job: &StoredJob,
    spec: &VGPUJobSpec,
    settings: &Settings,
) -> Result<Job, QuantityError> {
    let name = job.name_any();
    let mut labels = job.labels().clone();
    labels.retain(|key, _| !is_job_controllers(key));
    labels.insert(JOB_LABEL.into(), name.clone());

    let mut failure_rules = vec![json!({
        "action": "Ignore",
        "onPodConditions": [{"type": "DisruptionTarget", "status": "True"}],
    })];
    let mut annotations = BTreeMap::new();
    if let Some(program) = &spec.program {
        failure_rules.push(json!({
            "action": "FailJob",
            "onExitCodes": {"containerName": CONTAINER, "operator": "In", "values": [EXIT_PERMANENT]},
        }));
        let manifest = json!({
            "apiVersion": StoredJob::api_version(&()),
            "kind": StoredJob::kind(&()),
            "metadata": {"name": name},
            "spec": {"gpus": spec.gpus, "program": program},
        });
        annotations.insert(MANIFEST_ANNOTATION, manifest.to_string());
    }

    let batch = json!({
        "metadata": {
            "name": name,
            "labels": labels,
            "annotations": {SUSPEND_ANNOTATION: spec.suspend.to_string()},
            "ownerReferences": job.controller_owner_ref(&()).as_slice(),
        },
        "spec": {
            "suspend": spec.suspend,
            "backoffLimit": spec.retries,
            "activeDeadlineSeconds": spec.active_deadline_seconds,
            "podFailurePolicy": {"rules": failure_rules},
            // Two pods must never write the same outputs at once.
            "podReplacementPolicy": "Failed",
            "template": {
                "metadata": {"labels": labels, "annotations": annotations},
                "spec": pod(&name, spec, settings)?,
            },
        },
    });
    Ok(serde_json::from_value(batch).expect("the JSON above has a Job's shape"))
}

/// The Job controller selects pods by these labels, and sets them itself.
fn is_job_controllers(label: &str) -> bool {
    matches!(label, "job-name" | "controller-uid") || label.starts_with("batch.kubernetes.io/")
}

fn pod(name: &str, spec: &VGPUJobSpec, settings: &Settings) -> Result<Value, QuantityError> {
    let spill = amount(spec.spill.as_ref(), parse_bytes)?;
    let disk = (spill > 0).then(|| mebibytes(spill.saturating_add(SPILL_SLACK_BYTES)));
    let mounts = Mounts::of(name, spec, disk.as_deref());
    let units = u64::from(spec.gpus.unsigned_abs());
    let limits = amounts(spec, settings, units)?;
    // On a card, kernels and device memory take nothing of the host's.
    let mut requests =
        amounts(spec, settings, if spec.backend == Backend::Gpu { 1 } else { units })?;
    if let Some(disk) = disk {
        requests["ephemeral-storage"] = disk.into();
    }
    let user = spec.container.as_ref().and_then(|own| own.run_as_user).unwrap_or(USER);

    let mut container = match &spec.container {
        Some(own) => json!({
            "image": own.image,
            "imagePullPolicy": own.image_pull_policy,
            "command": own.command,
            "args": own.args,
            "workingDir": own.working_dir,
        }),
        None => json!({
            "image": settings.image,
            "imagePullPolicy": settings.image_pull_policy,
            "command": [
                "vgpu", "run", format!("{MANIFEST_DIR}/{MANIFEST_FILE}"),
                "--output-dir", OUTPUT_DIR,
                "--report", TERMINATION_LOG,
            ],
        }),
    };
    container["name"] = json!(CONTAINER);
    container["resources"] = json!({"requests": requests, "limits": limits});
    container["env"] = json!(variables(spec, spill));
    container["volumeMounts"] = json!(mounts.mounts);
    container["terminationMessagePath"] = json!(TERMINATION_LOG);
    container["terminationMessagePolicy"] = json!("FallbackToLogsOnError");
    container["securityContext"] = json!({
        "allowPrivilegeEscalation": false,
        "capabilities": {"drop": ["ALL"]},
        "readOnlyRootFilesystem": spec.program.is_some(),
    });

    let mut node_selector = spec.node_selector.clone();
    let backend = match spec.backend {
        Backend::Any => None,
        Backend::Cpu => Some(vgpu_grant::Backend::Cpu),
        Backend::Gpu => Some(vgpu_grant::Backend::Gpu),
    };
    node_selector.extend(backend.map(|backend| (BACKEND_LABEL.into(), backend.to_string())));

    Ok(json!({
        "restartPolicy": "Never",
        "terminationGracePeriodSeconds": spec.checkpoint.as_ref().and_then(|c| c.grace_period_seconds),
        "automountServiceAccountToken": false,
        "enableServiceLinks": false,
        "nodeSelector": node_selector,
        "tolerations": spec.tolerations,
        "priorityClassName": spec.priority_class_name,
        "imagePullSecrets": spec.image_pull_secrets,
        "securityContext": {
            "runAsNonRoot": true,
            "runAsUser": user,
            "runAsGroup": user,
            // A new claim belongs to root, and this makes it writable.
            "fsGroup": user,
            "fsGroupChangePolicy": "OnRootMismatch",
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        "containers": [container],
        "volumes": mounts.volumes(),
    }))
}

/// Both forms of job learn of their checkpoints and spill in the same way.
fn variables(spec: &VGPUJobSpec, spill: u64) -> Vec<Value> {
    let mut ours = vec![("HOME", spec.program.as_ref().map(|_| "/tmp".to_owned()))];
    if let Some(checkpoint) = &spec.checkpoint {
        let key_file = checkpoint.secret_key_ref.as_ref().map(|_| format!("{KEY_DIR}/{KEY_FILE}"));
        ours.extend([
            (DIR_VAR, Some(CHECKPOINT_DIR.into())),
            (EVERY_VAR, checkpoint.every.clone()),
            (KEEP_VAR, checkpoint.keep.map(|count| count.to_string())),
            (KEY_FILE_VAR, key_file),
        ]);
    }
    if spill > 0 {
        ours.extend([
            (SPILL_VAR, Some(spill.to_string())),
            (SPILL_DIR_VAR, Some(SPILL_DIR.into())),
        ]);
    }
    ours.retain(|(_, value)| value.is_some());
    let own = spec.container.iter().flat_map(|own| &own.env);
    let own =
        own.filter(|var| ours.iter().all(|(name, _)| *name != var.name)).map(|var| json!(var));
    ours.iter().map(|(name, value)| json!({"name": name, "value": value})).chain(own).collect()
}

fn amount(
    given: Option<&IntOrString>,
    parse: fn(&str) -> Result<u64, QuantityError>,
) -> Result<u64, QuantityError> {
    match given {
        Some(IntOrString::Int(number)) => parse(&number.to_string()),
        Some(IntOrString::String(text)) => parse(text),
        None => Ok(0),
    }
}

fn mebibytes(bytes: u64) -> String {
    format!("{}Mi", bytes.div_ceil(1 << 20))
}

/// Kernels run in the pod and device memory is charged to it, so it must hold what its units do.
fn amounts(spec: &VGPUJobSpec, settings: &Settings, units: u64) -> Result<Value, QuantityError> {
    let Resources { cpu, memory } = spec.extra_resources.clone().unwrap_or_default();
    let millis = units * settings.unit_cpu_millis + amount(cpu.as_ref(), parse_cpu_millis)?;
    let bytes =
        units * settings.unit_memory_bytes + HEADROOM_BYTES + amount(memory.as_ref(), parse_bytes)?;
    Ok(json!({
        RESOURCE: spec.gpus.to_string(),
        "cpu": format!("{millis}m"),
        "memory": mebibytes(bytes),
    }))
}

/// A pod's volumes and its container's mounts.
#[derive(Default)]
struct Mounts {
    sources: Vec<Value>,
    mounts: Vec<Value>,
}

impl Mounts {
    fn of(name: &str, spec: &VGPUJobSpec, spill: Option<&str>) -> Self {
        let mut all = Self::default();
        match &spec.outputs {
            Some(outputs) => all.add_own(&Volume {
                mount_path: OUTPUT_DIR.into(),
                claim_name: Some(outputs.claim_name.clone()),
                sub_path: Some(outputs.sub_path.as_deref().unwrap_or(name).into()),
                ..Volume::default()
            }),
            None => all.add_scratch(OUTPUT_DIR),
        }
        if let Some(checkpoint) = &spec.checkpoint {
            all.add_own(&Volume {
                mount_path: CHECKPOINT_DIR.into(),
                claim_name: Some(checkpoint.claim_name.clone()),
                sub_path: checkpoint
                    .sub_path
                    .clone()
                    .or_else(|| Some(format!("{name}/checkpoints"))),
                ..Volume::default()
            });
            if let Some(secret) = &checkpoint.secret_key_ref {
                let items = json!([{"key": secret.key, "path": KEY_FILE, "mode": 0o440}]);
                let source = json!({"secret": {"secretName": secret.name, "items": items}});
                all.add(source, json!({"mountPath": KEY_DIR, "readOnly": true}));
            }
        }
        if let Some(size) = spill {
            all.add(json!({"emptyDir": {"sizeLimit": size}}), json!({"mountPath": SPILL_DIR}));
        }
        if spec.program.is_some() {
            all.add_scratch("/tmp");
            let field = format!("metadata.annotations['{MANIFEST_ANNOTATION}']");
            let item = json!({"path": MANIFEST_FILE, "fieldRef": {"fieldPath": field}});
            all.add(json!({"downwardAPI": {"items": [item]}}), json!({"mountPath": MANIFEST_DIR}));
        }
        spec.volumes.iter().for_each(|volume| all.add_own(volume));
        all
    }

    fn add_scratch(&mut self, path: &str) {
        self.add(json!({"emptyDir": {}}), json!({"mountPath": path}));
    }

    fn add_own(&mut self, volume: &Volume) {
        let source = json!({
            "persistentVolumeClaim": volume.claim_name.as_ref().map(|n| json!({"claimName": n})),
            "configMap": volume.config_map_name.as_ref().map(|n| json!({"name": n})),
            "secret": volume.secret_name.as_ref().map(|n| json!({"secretName": n})),
        });
        let mut mount = json!({
            "mountPath": volume.mount_path,
            "subPath": volume.sub_path,
            "readOnly": volume.read_only,
        });
        // A pod that names one claim in two volumes never starts.
        match self.sources.iter().position(|known| *known == source) {
            Some(index) => {
                mount["name"] = volume_name(index);
                self.mounts.push(mount);
            }
            None => self.add(source, mount),
        }
    }

    fn add(&mut self, source: Value, mut mount: Value) {
        mount["name"] = volume_name(self.sources.len());
        self.sources.push(source);
        self.mounts.push(mount);
    }

    /// Names each source. A claim that is only read is attached so, which keeps `fsGroup` from
    /// changing its files' owner.
    fn volumes(&self) -> Vec<Value> {
        let mut volumes = self.sources.clone();
        for (index, volume) in volumes.iter_mut().enumerate() {
            volume["name"] = volume_name(index);
            let mut mounts = self.mounts.iter().filter(|mount| mount["name"] == volume["name"]);
            let read_only = mounts.all(|mount| mount["readOnly"] == true);
            if let Value::Object(claim) = &mut volume["persistentVolumeClaim"] {
                claim.insert("readOnly".into(), read_only.into());
            }
        }
        volumes
    }
}

fn volume_name(index: usize) -> Value {
    format!("volume-{index}").into()
}
