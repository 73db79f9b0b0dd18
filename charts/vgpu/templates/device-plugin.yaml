{{- define "vgpu.devicePlugin" }}
{{- $plugin := .plugin }}
{{- $pool := .pool }}
{{- with .root }}
{{- $sockets := printf "%s/device-plugins" $plugin.kubeletDir | clean }}
{{- $pods := $plugin.podResourcesDir | default (printf "%s/pod-resources" $plugin.kubeletDir) | clean }}
{{- $cards := ne $plugin.backend "cpu" }}
{{- $driver := clean $plugin.driverRoot }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name }}-device-plugin{{ with $pool }}-{{ . }}{{ end }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "vgpu.labels" . | nindent 4 }}
    app.kubernetes.io/component: device-plugin
spec:
  selector:
    matchLabels:
      {{- include "vgpu.selector" . | nindent 6 }}
      app.kubernetes.io/component: device-plugin
      vgpu.spacewink.io/pool: {{ quote $pool }}
  # A new plugin waits for the old one on its node to exit, so a surge would never finish.
  updateStrategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 0, maxUnavailable: {{ ternary "100%" "10%" $plugin.cleanUp }}}
  template:
    metadata:
      labels:
        {{- include "vgpu.labels" . | nindent 8 }}
        app.kubernetes.io/component: device-plugin
        vgpu.spacewink.io/pool: {{ quote $pool }}
    spec:
      serviceAccountName: {{ .Release.Name }}-device-plugin
      priorityClassName: {{ $plugin.priorityClassName | quote }}
      {{- with $plugin.runtimeClassName }}
      runtimeClassName: {{ quote . }}
      {{- end }}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson $plugin.nodeSelector }}
      tolerations: {{ toJson $plugin.tolerations }}
      {{- if .Values.pools }}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - key: vgpu.spacewink.io/pool
                    operator: {{ if $pool }}In{{ else }}NotIn{{ end }}
                    values: {{ ternary (keys .Values.pools | sortAlpha) (list $pool) (empty $pool) | toJson }}
      {{- end }}
      containers:
        - name: device-plugin
          image: {{ include "vgpu.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [/opt/vgpu/libexec/vgpu-device-plugin]
          args:
            - --node-name=$(NODE_NAME)
            - --backend={{ $plugin.backend }}
            {{- if $plugin.cleanUp }}
            - --clean-up
            {{- end }}
            {{- if int $plugin.units }}
            - --units={{ int $plugin.units }}
            {{- end }}
            - {{ printf "--unit-cpu=%v" .Values.unit.cpu | quote }}
            - {{ printf "--unit-memory=%v" .Values.unit.memory | quote }}
            - {{ printf "--kubelet-dir=%s" $plugin.kubeletDir | quote }}
            - {{ printf "--pod-resources-dir=%s" $pods | quote }}
            - {{ printf "--cdi-dir=%s" $plugin.cdiDir | quote }}
            - {{ printf "--state-dir=%s" $plugin.stateDir | quote }}
            - {{ printf "--ledger-dir=%s" $plugin.ledgerDir | quote }}
            - {{ printf "--metrics-address=%s:9400" .Values.monitoring.address | quote }}
            {{- if $cards }}
            - {{ printf "--driver-root=%s" $driver | quote }}
            - --driver-mount=/driver
            {{- if $plugin.wholeCards }}
            - --whole-cards
            {{- end }}
            - --placement={{ $plugin.placement }}
            - --wipe={{ $plugin.wipe }}
            - --recovery-seconds={{ int $plugin.recoverySeconds }}
            - --ignored-xids={{ join "," $plugin.ignoredXids }}
            - --max-celsius={{ int $plugin.maxCelsius }}
            - --max-power-percent={{ int $plugin.maxPowerPercent }}
            {{- end }}
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
            {{- if $plugin.runtimeClassName }}
            # For NVIDIA's runtime, which then lets the plugin open every card's device file.
            - {name: NVIDIA_VISIBLE_DEVICES, value: all}
            - {name: NVIDIA_DRIVER_CAPABILITIES, value: utility}
            {{- end }}
          ports:
            - {name: metrics, containerPort: 9400}
          startupProbe:
            exec:
              {{- if $plugin.cleanUp }}
              command: [test, "!", -e, {{ printf "%s/runtime" $plugin.stateDir | quote }}]
              {{- else }}
              # The socket appears once the runtime is installed and the kubelet has been reached.
              command: [test, -S, {{ printf "%s/vgpu.sock" $sockets | quote }}]
              {{- end }}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 600
          terminationMessagePolicy: FallbackToLogsOnError
          resources: {{ toJson $plugin.resources }}
          # Root owns the directories, so being root is enough: no capability is needed.
          securityContext:
            runAsUser: 0
            runAsGroup: 0
            readOnlyRootFilesystem: true
            {{- if $plugin.privileged }}
            privileged: true
            {{- else }}
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
            {{- end }}
          volumeMounts:
            - {name: sockets, mountPath: {{ quote $sockets }}}
            - {name: pods, mountPath: {{ quote $pods }}, readOnly: true}
            - {name: cdi, mountPath: {{ quote $plugin.cdiDir }}}
            - {name: state, mountPath: {{ quote $plugin.stateDir }}}
            - {name: ledgers, mountPath: {{ quote $plugin.ledgerDir }}}
            {{- if and $cards (eq $driver "/") }}
            - {name: driver, mountPath: /driver/usr, readOnly: true}
            {{- else if $cards }}
            # A driver container may mount its tree there later.
            - {name: driver, mountPath: /driver, readOnly: true, mountPropagation: HostToContainer}
            {{- end }}
      volumes:
        - name: sockets
          hostPath: {path: {{ quote $sockets }}, type: Directory}
        - name: pods
          hostPath: {path: {{ quote $pods }}, type: DirectoryOrCreate}
        - name: cdi
          hostPath: {path: {{ quote $plugin.cdiDir }}, type: DirectoryOrCreate}
        - name: state
          hostPath: {path: {{ quote $plugin.stateDir }}, type: DirectoryOrCreate}
        - name: ledgers
          hostPath: {path: {{ quote $plugin.ledgerDir }}, type: DirectoryOrCreate}
        {{- if and $cards (eq $driver "/") }}
        # The rest of the node's root has secrets and sockets, and none of the driver.
        - name: driver
          hostPath: {path: /usr, type: Directory}
        {{- else if $cards }}
        - name: driver
          hostPath: {path: {{ quote $driver }}, type: DirectoryOrCreate}
        {{- end }}
{{- end }}
{{- end }}

{{- include "vgpu.devicePlugin" (dict "root" . "pool" "" "plugin" .Values.devicePlugin) }}
{{- range $pool, $own := .Values.pools }}
{{- $plugin := deepCopy $.Values.devicePlugin }}
{{- range $key, $value := $own }}{{ $_ := set $plugin $key $value }}{{ end }}
{{- include "vgpu.devicePlugin" (dict "root" $ "pool" $pool "plugin" $plugin) }}
{{- end }}
