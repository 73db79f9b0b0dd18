apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-policies-device-plugin
  labels: {{- include "vgpu.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
  - apiGroups: [vgpu.spacewink.io]
    resources: [vgpupolicies]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-policies-operator
  labels: {{- include "vgpu.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  - apiGroups: [vgpu.spacewink.io]
    resources: [vgpupolicies]
    verbs: [list, watch]
  - apiGroups: [vgpu.spacewink.io]
    resources: [vgpupolicies]
    resourceNames: {{ include "vgpu.builtInPolicies" . }}
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-policies-users
  labels: {{- include "vgpu.labels" . | nindent 4 }}
rules:
  - apiGroups: [vgpu.spacewink.io]
    resources: [vgpupolicies]
    verbs: [get, list, watch]
{{- range $who := list "device-plugin" "operator" "users" }}
{{- $name := printf "%s-policies-%s" $.Release.Name $who }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels: {{- include "vgpu.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
  {{- if eq $who "users" }}
  # No RoleBinding reaches a cluster-scoped object, and whoever names a policy must be able to read it.
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
  {{- else }}
  - {kind: ServiceAccount, name: {{ $.Release.Name }}-{{ $who }}, namespace: {{ $.Release.Namespace | quote }}}
  {{- end }}
{{- end }}
