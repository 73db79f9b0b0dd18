groups:
  - name: vgpu
    rules:
      - alert: VGPUCardUnhealthy
        expr: vgpu_card_healthy == 0
        labels: {severity: critical}
        annotations:
          summary: Card {{ $labels.card }} on {{ $labels.node }} is out of service.
          description: The node's CardUnhealthy Event gives the cause.
      - alert: VGPUCardThrottled
        expr: min_over_time(vgpu_card_share_cap_ratio[5m]) < 1
        labels: {severity: warning}
        annotations:
          summary: Card {{ $labels.card }} on {{ $labels.node }} is too hot or draws too much.
          description: Its tenants' compute shares have shrunk. Check its cooling and its power.
      - alert: VGPUPluginDown
        expr: up{job="vgpu-device-plugin"} == 0 or vgpu_node_registered == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The device plugin on {{ $labels.node }} is not serving its kubelet.
          description: Running pods carry on, but no new one gets a device there. Read the plugin's log.
      - alert: VGPUNodeOffersNothing
        expr: vgpu_node_units == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Node {{ $labels.node }} has no units.
          description: Its driver does not work, or no unit fits it. Read the plugin's log.
      - alert: VGPUAllocationsFailing
        expr: increase(vgpu_node_allocate_errors_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Node {{ $labels.node }} has refused a slice, or could not write its files.
          description: Its disk may be full. Read the plugin's log.
      - alert: VGPUSliceOutOfMemory
        expr: increase(vgpu_slice_out_of_memory_total[5m]) > 0
        for: 10m
        labels: {severity: info}
        annotations:
          summary: Pod {{ $labels.namespace }}/{{ $labels.pod }} keeps running out of device memory.
          description: Give it more units.
