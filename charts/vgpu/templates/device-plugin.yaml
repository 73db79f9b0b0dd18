{{- $plugin := .Values.devicePlugin }}
{{- $sockets := printf "%s/device-plugins" $plugin.kubeletDir | clean -}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name }}-device-plugin
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "vgpu.labels" . | nindent 4 }}
    app.kubernetes.io/component: device-plugin
spec:
  selector:
    matchLabels:
      {{- include "vgpu.selector" . | nindent 6 }}
      app.kubernetes.io/component: device-plugin
  # A new plugin waits for the old one on its node to exit, so a surge would never finish.
  updateStrategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 0, maxUnavailable: 10%}
  template:
    metadata:
      labels:
        {{- include "vgpu.labels" . | nindent 8 }}
        app.kubernetes.io/component: device-plugin
    spec:
      serviceAccountName: {{ .Release.Name }}-device-plugin
      priorityClassName: {{ $plugin.priorityClassName | quote }}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson $plugin.nodeSelector }}
      tolerations: {{ toJson $plugin.tolerations }}
      containers:
        - name: device-plugin
          image: {{ include "vgpu.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [/opt/vgpu/libexec/vgpu-device-plugin]
          args:
            - --node-name=$(NODE_NAME)
            {{- if int $plugin.units }}
            - --units={{ int $plugin.units }}
            {{- end }}
            - {{ printf "--unit-cpu=%v" .Values.unit.cpu | quote }}
            - {{ printf "--unit-memory=%v" .Values.unit.memory | quote }}
            - {{ printf "--kubelet-dir=%s" $plugin.kubeletDir | quote }}
            - {{ printf "--cdi-dir=%s" $plugin.cdiDir | quote }}
            - {{ printf "--state-dir=%s" $plugin.stateDir | quote }}
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
          # The socket appears once the runtime is installed and the kubelet has been reached.
          startupProbe:
            exec:
              command: [test, -S, {{ printf "%s/vgpu.sock" $sockets | quote }}]
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 600
          terminationMessagePolicy: FallbackToLogsOnError
          resources: {{ toJson $plugin.resources }}
          # Root owns the three directories, so being root is enough: no capability is needed.
          securityContext:
            runAsUser: 0
            runAsGroup: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: sockets, mountPath: {{ quote $sockets }}}
            - {name: cdi, mountPath: {{ quote $plugin.cdiDir }}}
            - {name: state, mountPath: {{ quote $plugin.stateDir }}}
      volumes:
        - name: sockets
          hostPath: {path: {{ quote $sockets }}, type: Directory}
        - name: cdi
          hostPath: {path: {{ quote $plugin.cdiDir }}, type: DirectoryOrCreate}
        - name: state
          hostPath: {path: {{ quote $plugin.stateDir }}, type: DirectoryOrCreate}
