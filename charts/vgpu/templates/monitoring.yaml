{{- $monitoring := .Values.monitoring }}
{{- $labels := merge (include "vgpu.labels" . | fromYaml) $monitoring.labels }}
{{- if $monitoring.podMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ .Release.Name }}-device-plugin
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ toJson $labels }}
spec:
  selector:
    matchLabels:
      {{- include "vgpu.selector" . | nindent 6 }}
      app.kubernetes.io/component: device-plugin
  podMetricsEndpoints:
    - port: metrics
      # A slice's namespace, pod and container are its tenant's, not the plugin's.
      honorLabels: true
      relabelings:
        - {sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: node}
        - {replacement: vgpu-device-plugin, targetLabel: job}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ .Release.Name }}-operator
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ toJson $labels }}
spec:
  selector:
    matchLabels:
      {{- include "vgpu.selector" . | nindent 6 }}
      app.kubernetes.io/component: operator
  podMetricsEndpoints:
    - port: metrics
{{- end }}
{{- if $monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ .Release.Name }}-alerts
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ toJson $labels }}
spec:
  groups:
    {{- range $file := list "files/alerts.yaml" "files/operator-alerts.yaml" }}
    {{- ($.Files.Get $file | fromYaml).groups | toYaml | nindent 4 }}
    {{- end }}
{{- end }}
{{- if $monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-dashboard
  namespace: {{ .Release.Namespace | quote }}
  # Grafana's sidecar loads the ConfigMaps that have this label.
  labels: {{ merge (dict "grafana_dashboard" "1") $labels | toJson }}
data:
  vgpu.json: {{ .Files.Get "files/dashboard.json" | toJson }}
{{- end }}
