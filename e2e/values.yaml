# What the tests add to the chart's values on the bundled cluster, whose second node has fake cards.
devicePlugin:
  tolerations: [{key: vgpu-e2e/cards, operator: Exists}]
pools:
  cards: {driverRoot: /opt/fake-driver, placement: pack, recoverySeconds: 3}
  plain: {backend: cpu}
  leaving: {cleanUp: true}
monitoring:
  dashboard: true
