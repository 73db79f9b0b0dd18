# What the tests add to the chart's values on the bundled cluster, whose second node has fake cards.
operator:
  nodeLossSeconds: 5
devicePlugin:
  tolerations: [{key: vgpu-e2e/cards, operator: Exists}, {key: vgpu-e2e/spare, operator: Exists}]
pools:
  cards: {driverRoot: /opt/fake-driver, placement: pack, recoverySeconds: 3}
  plain: {backend: cpu}
  leaving: {cleanUp: true}
monitoring:
  dashboard: true
