{{- /* Whoever may view or edit a namespace's Jobs may do the same with its VGPUJobs. */ -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-view
  labels: {{- include "vgpu.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [vgpu.spacewink.io]
    resources: [vgpujobs, vgpujobs/status]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-edit
  labels: {{- include "vgpu.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [vgpu.spacewink.io]
    resources: [vgpujobs]
    verbs: [create, update, patch, delete, deletecollection]
