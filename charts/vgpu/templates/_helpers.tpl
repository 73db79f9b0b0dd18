{{/* toJson keeps a tag of digits, which YAML reads as a float, from printing as 2.027e+07. */}}
{{- define "vgpu.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | toJson | trimAll "\"" }}
{{- end }}

{{- define "vgpu.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "vgpu.labels" -}}
{{ include "vgpu.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}
