# One image holds the operator, the device plugin and the runner of `program` jobs.
image:
  repository: localhost/vgpu
  tag: dev
  pullPolicy: IfNotPresent

# Secrets in the release's namespace to pull it with, as [{name: ...}].
imagePullSecrets: []

# What one vgpu.spacewink.io/gpu stands for, on every node.
unit:
  cpu: "1"
  memory: 2Gi

operator:
  resources:
    requests: {cpu: 10m, memory: 32Mi}
    limits: {memory: 512Mi}
  nodeSelector:
    kubernetes.io/os: linux
    kubernetes.io/arch: amd64
  tolerations: []
  priorityClassName: ""

devicePlugin:
  # Units that each node offers. With 0, as many as fit its allocatable CPU and memory.
  units: 0
  # The directory that holds the kubelet's device-plugins/. Its --root-dir does not move it.
  kubeletDir: /var/lib/kubelet
  # Where the container runtime reads CDI specifications.
  cdiDir: /var/run/cdi
  # Where the plugin installs the library and the kernel compiler on each node.
  stateDir: /var/lib/vgpu
  resources:
    requests: {cpu: 10m, memory: 32Mi}
    limits: {memory: 256Mi}
  nodeSelector:
    kubernetes.io/os: linux
    kubernetes.io/arch: amd64
  tolerations: []
  priorityClassName: system-node-critical
