{{- $units := `quantity(c.resources.limits["vgpu.spacewink.io/gpu"]).asInteger()` -}}
# Kernels run in the pod and device memory is charged to it, so it must reserve what its units use.
{{ include "vgpu.admissionPolicy" (dict "root" . "name" "pod-resources") }}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
      - {apiGroups: [""], apiVersions: [v1], resources: [pods/resize], operations: [UPDATE]}
  matchConditions:
    {{- include "vgpu.podHasUnits" . | nindent 4 }}
    - name: may-get-a-cpu-slice
      expression: object.spec.?nodeSelector[?"vgpu.spacewink.io/backend"].orValue("") != "gpu"
  variables:
    {{- include "vgpu.podSlices" . | trim | nindent 4 }}
    - name: unit
      expression: >-
        {"cpu": quantity("{{ .Values.unit.cpu }}").asApproximateFloat(),
         "memory": quantity("{{ .Values.unit.memory }}").asApproximateFloat()}
    - name: total
      expression: >-
        [(variables.main.map(c, {{ $units }}) + [0]).sum(),
         (variables.init.map(c, {{ $units }}) + [0]).max()].max()
    # A pod that requests an amount as a whole needs none in its containers. The factor is for rounding.
    - name: short
      expression: >-
        (variables.init + variables.main).filter(c, ["cpu", "memory"].exists(kind,
          quantity(c.resources.?requests[?kind].orValue("0")).asApproximateFloat() * 1.000001 <
            double({{ $units }}) * variables.unit[kind] &&
          (c.resources.?limits[?kind].hasValue() ||
            quantity(object.spec.?resources.?requests[?kind].orValue("0")).asApproximateFloat() * 1.000001 <
              double(variables.total) * variables.unit[kind])))
  validations:
    - expression: size(variables.short) == 0
      messageExpression: >-
        variables.short.map(c, "container " + c.name + " must request at least cpu: " +
          string(int(double({{ $units }}) * variables.unit.cpu * 1000.0 + 0.5)) + "m and memory: " +
          string(int((double({{ $units }}) * variables.unit.memory + 1048575.0) / 1048576.0)) +
          "Mi, which is what its vgpu.spacewink.io/gpu stands for").join("; ") +
        ". Or select cards alone, with the nodeSelector vgpu.spacewink.io/backend: gpu"
{{- range $action, $operator := dict "Deny" "NotIn" "Warn" "In" }}
---
{{ include "vgpu.admissionBinding" (dict "root" $ "name" "pod-resources" "suffix" (printf "-%s" (lower $action)) "action" $action) }}
  matchResources:
    namespaceSelector:
      matchExpressions:
        - {key: vgpu.spacewink.io/overcommit, operator: {{ $operator }}, values: ["true"]}
{{- end }}
---
{{ include "vgpu.admissionPolicy" (dict "root" . "name" "pod-policy") }}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
  matchConditions:
    {{- include "vgpu.podHasUnits" . | nindent 4 }}
  variables:
    {{- include "vgpu.podSlices" . | trim | nindent 4 }}
    {{- include "vgpu.namespaceRules" . | nindent 4 }}
    - name: mainUnits
      expression: (variables.main.map(c, {{ $units }}) + [0]).sum()
    - name: sidecarUnits
      expression: (variables.init.filter(c, has(c.restartPolicy)).map(c, {{ $units }}) + [0]).sum()
    - name: initUnits
      expression: (variables.init.filter(c, !has(c.restartPolicy)).map(c, {{ $units }}) + [0]).max()
  validations:
    - expression: "[variables.mainUnits, variables.initUnits].max() + variables.sidecarUnits <= variables.cap"
      messageExpression: >-
        "this namespace allows a pod at most " + string(variables.cap) + " of vgpu.spacewink.io/gpu"
    # The runtime refuses such a name too, however the variable is set. This says so sooner.
    - expression: >-
        !variables.restricted || (variables.init + variables.main).all(c, c.?env.orValue([]).all(v,
          v.name != "VGPU_POLICY" || v.?value.orValue("") == "" || v.value.contains("$(") ||
          v.value in variables.allowed))
      messageExpression: >-
        "VGPU_POLICY must be a policy that this namespace allows: " + variables.allowed.join(", ")
    # The kubelet does not tell the plugin whose an init container's units are.
    - expression: >-
        variables.initUnits <= variables.mainUnits ||
        !variables.restricted && !("vgpu.spacewink.io/default-policy" in variables.notes)
      message: >-
        in a namespace that sets policies, an init container may not ask for more vgpu.spacewink.io/gpu
        than the pod's containers do together
    - expression: >-
        (variables.init + variables.main).all(c, c.?volumeMounts.orValue([]).all(mount,
          !mount.mountPath.matches("^[./]*(var/[./]*)?run/[./]*vgpu(/|$)") && !mount.mountPath.contains("/../")))
      message: a container with vgpu.spacewink.io/gpu may mount no volume in /run/vgpu, where its limits are
---
{{ include "vgpu.admissionBinding" (dict "root" . "name" "pod-policy" "suffix" "") }}
---
{{ include "vgpu.admissionPolicy" (dict "root" . "name" "job-policy") }}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [vgpu.spacewink.io], apiVersions: ["*"], resources: [vgpujobs], operations: [CREATE]}
  variables:
    {{- include "vgpu.namespaceRules" . | nindent 4 }}
  validations:
    - expression: object.spec.gpus <= variables.cap
      messageExpression: >-
        "spec.gpus: this namespace allows a job at most " + string(variables.cap)
    - expression: "!variables.restricted || !has(object.spec.policy) || object.spec.policy in variables.allowed"
      messageExpression: >-
        "spec.policy must be one that this namespace allows: " + variables.allowed.join(", ")
---
{{ include "vgpu.admissionBinding" (dict "root" . "name" "job-policy" "suffix" "") }}
---
{{ include "vgpu.admissionPolicy" (dict "root" . "name" "namespace-policy") }}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [namespaces], operations: [CREATE, UPDATE]}
  variables:
    - name: notes
      expression: object.metadata.?annotations.orValue({})
  validations:
    - expression: variables.notes[?"vgpu.spacewink.io/max-units"].orValue("0").matches("^[0-9]{1,9}$")
      message: vgpu.spacewink.io/max-units must be a whole number
    - expression: variables.notes[?"vgpu.spacewink.io/default-policy"].orValue("a").matches("^[-a-z0-9.]+$")
      message: vgpu.spacewink.io/default-policy must be the name of one policy
    - expression: >-
        variables.notes[?"vgpu.spacewink.io/allowed-policies"].orValue("")
        .matches("^([-a-z0-9.]+( *, *[-a-z0-9.]+)*)?$")
      message: vgpu.spacewink.io/allowed-policies must be names of policies, with commas between them
---
{{ include "vgpu.admissionBinding" (dict "root" . "name" "namespace-policy" "suffix" "") }}
---
# The built-in profiles are compiled in, so an edit of their objects would change nothing.
{{ include "vgpu.admissionPolicy" (dict "root" . "name" "built-in-policies") }}
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [vgpu.spacewink.io]
        apiVersions: ["*"]
        resources: [vgpupolicies]
        resourceNames: {{ include "vgpu.builtInPolicies" . }}
        operations: [CREATE, UPDATE]
  validations:
    - expression: >-
        request.userInfo.username == "system:serviceaccount:{{ .Release.Namespace }}:{{ .Release.Name }}-operator" ||
        oldObject != null && object.spec == oldObject.spec
      message: a built-in policy cannot be changed. Copy it under another name
---
{{ include "vgpu.admissionBinding" (dict "root" . "name" "built-in-policies" "suffix" "") }}
