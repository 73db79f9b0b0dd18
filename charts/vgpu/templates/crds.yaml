{{- /* Here and not in crds/, which Helm would never upgrade. */ -}}
{{ .Files.Get "files/vgpujobs.yaml" }}
