# Streams four times its memory limit, with little, some and much arithmetic for each word.
apiVersion: v1
kind: Pod
metadata: {name: stream}
spec:
  restartPolicy: Never
  securityContext:
    runAsUser: 1234
    seccompProfile: {type: RuntimeDefault}
  initContainers:
    - name: build
      image: localhost/vgpu:dev
      command: [vgpu, cc, -O2, /src/stream.cu, -o, /work/stream]
      env: [{name: HOME, value: /work}, {name: TMPDIR, value: /work}]
      volumeMounts: [{name: source, mountPath: /src}, {name: work, mountPath: /work}]
  containers:
    - name: run
      image: localhost/vgpu:dev
      command: [sh, -euc, "for job in '3 1' '3 100' '1 600'; do /work/stream 1024 $job /work; done"]
      env: [{name: VGPU_SPILL, value: 2Gi}, {name: VGPU_SPILL_DIR, value: /work}]
      resources:
        requests: {cpu: 1}
        limits: {vgpu.spacewink.io/gpu: 1, memory: 256Mi}
      volumeMounts: [{name: work, mountPath: /work}]
  volumes:
    - {name: source, configMap: {name: stream}}
    - {name: work, emptyDir: {}}
