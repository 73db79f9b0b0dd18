groups:
  - name: vgpu-operator
    rules:
      - alert: VGPUOperatorDown
        expr: absent(vgpu_operator_leader == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of the vGPU operator leads.
          description: Running jobs carry on, but none starts, finishes or leaves a lost node.
      - alert: VGPUOperatorFailing
        expr: rate(vgpu_operator_errors_total[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The vGPU operator's requests keep failing.
          description: Read its log.
      - alert: VGPUJobsNeverFit
        expr: vgpu_operator_jobs{state="NeverFits"} > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: Some VGPUJobs are larger than their quota, or than any node.
          description: kubectl get vgpujobs --all-namespaces -o wide names them.
