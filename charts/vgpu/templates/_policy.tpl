{{- define "vgpu.builtInPolicies" -}}
["performance", "balanced", "memory-saver", "power-saver"]
{{- end }}

{{/* The start of an admission policy, up to its spec. */}}
{{- define "vgpu.admissionPolicy" -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ .root.Release.Name }}-{{ .name }}
  labels: {{- include "vgpu.labels" .root | nindent 4 }}
{{- end }}

{{- define "vgpu.admissionBinding" -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ .root.Release.Name }}-{{ .name }}{{ .suffix }}
  labels: {{- include "vgpu.labels" .root | nindent 4 }}
spec:
  policyName: {{ .root.Release.Name }}-{{ .name }}
  validationActions: [{{ .action | default "Deny" }}]
{{- end }}

{{/* Matches pods that ask for units. The API server has by then copied limits to missing requests. */}}
{{- define "vgpu.podHasUnits" -}}
- name: asks-for-units
  expression: >-
    (object.spec.containers + object.spec.?initContainers.orValue([])).exists(c,
      c.?resources.?limits[?"vgpu.spacewink.io/gpu"].orValue("0") != "0")
{{- end }}

{{/* Its containers and init containers that ask for units. */}}
{{- define "vgpu.podSlices" -}}
{{- range $name, $list := dict "main" "object.spec.containers" "init" "object.spec.?initContainers.orValue([])" }}
- name: {{ $name }}
  expression: >-
    {{ $list }}.filter(c, c.?resources.?limits[?"vgpu.spacewink.io/gpu"].orValue("0") != "0")
{{- end }}
{{- end }}

{{/* What a namespace's annotations allow. Policies::of_namespace in runtime/grant is the authority. */}}
{{- define "vgpu.namespaceRules" -}}
- name: notes
  expression: namespaceObject.metadata.?annotations.orValue({})
- name: restricted
  expression: '"vgpu.spacewink.io/allowed-policies" in variables.notes'
- name: allowed
  expression: >-
    (variables.notes[?"vgpu.spacewink.io/default-policy"].orValue("") + "," +
      variables.notes[?"vgpu.spacewink.io/allowed-policies"].orValue("") + ",auto")
    .split(",").map(name, name.trim()).filter(name, name != "")
- name: cap
  expression: int(variables.notes[?"vgpu.spacewink.io/max-units"].orValue("2147483647"))
{{- end }}
