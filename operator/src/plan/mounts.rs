//! A pod's volumes, and its container's mounts.

use serde_json::{Value, json};
use vgpu_crds::{CHECKPOINT_DIR, Checkpoint, OUTPUT_DIR, VGPUJobSpec, Volume};

/// A `program` travels in its pod's annotation and is mounted from there. Unlike a ConfigMap it
/// cannot be missing or edited, and the operator needs no right to write one.
pub const MANIFEST_ANNOTATION: &str = "vgpu.spacewink.io/manifest";
pub const MANIFEST_DIR: &str = "/etc/vgpu-job";
pub const MANIFEST_FILE: &str = "job.json";

/// A file, since a variable would be handed to every process that the job starts.
pub const KEY_DIR: &str = "/etc/vgpu-key";
pub const KEY_FILE: &str = "key";

pub const SPILL_DIR: &str = "/var/lib/vgpu/spill";

/// Whether its shards pass results to each other, through their outputs' folder.
pub fn gathers(spec: &VGPUJobSpec) -> bool {
    spec.shards > Some(1) && spec.program.as_ref().is_some_and(|program| program.gathers())
}

#[derive(Default)]
pub struct Mounts {
    sources: Vec<Value>,
    pub mounts: Vec<Value>,
}

impl Mounts {
    pub fn of(name: &str, spec: &VGPUJobSpec, spill: Option<&str>) -> Self {
        let mut all = Self::default();
        match (&spec.outputs, &spec.checkpoint) {
            (Some(outputs), _) => {
                let folder = outputs.sub_path.as_deref().unwrap_or(name);
                all.add_claim(OUTPUT_DIR, &outputs.claim_name, folder.into());
            }
            (None, Some(checkpoint)) if gathers(spec) => {
                all.add_claim(OUTPUT_DIR, &checkpoint.claim_name, format!("{name}/outputs"));
            }
            _ => all.add_scratch(OUTPUT_DIR),
        }
        if let Some(checkpoint) = &spec.checkpoint {
            all.add_checkpoints(name, checkpoint);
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

    pub fn add_checkpoints(&mut self, name: &str, checkpoint: &Checkpoint) {
        let folder = checkpoint.sub_path.clone().unwrap_or(format!("{name}/checkpoints"));
        self.add_claim(CHECKPOINT_DIR, &checkpoint.claim_name, folder);
    }

    fn add_claim(&mut self, path: &str, claim: &str, folder: String) {
        let (claim_name, sub_path) = (Some(claim.into()), Some(folder));
        self.add_own(&Volume {
            mount_path: path.into(),
            claim_name,
            sub_path,
            ..Volume::default()
        });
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
    pub fn volumes(&self) -> Vec<Value> {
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
