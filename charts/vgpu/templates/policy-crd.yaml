{{ .Files.Get "files/vgpupolicies.yaml" }}
