# Generated from crds/ by charts/generate.sh.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: vgpupolicies.vgpu.spacewink.io
spec:
  group: vgpu.spacewink.io
  names:
    kind: VGPUPolicy
    plural: vgpupolicies
    shortNames:
    - vp
    singular: vgpupolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.spinMicroseconds
      name: Spin-us
      type: integer
    - jsonPath: .spec.threadsPercent
      name: Threads%
      type: integer
    - jsonPath: .spec.pool
      name: Pool
      type: string
    - jsonPath: .spec.residentPercent
      name: Resident%
      type: integer
    - jsonPath: .spec.burst
      name: Burst
      type: boolean
    - jsonPath: .spec.precision
      name: Precision
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A profile that jobs and pods can name, in the namespaces that allow it.
        properties:
          spec:
            description: >-
              How a slice trades speed, memory and CPU time. What is left out is as in
              `balanced`.
            properties:
              burst:
                default: false
                description: >-
                  Whether a slice of a card may go past its share while no other process has work
                  for the card.
                type: boolean
              checkpointEverySeconds:
                default: 60
                description: The time between checkpoints, for a job or a program that does not say.
                format: int32
                maximum: 604800.0
                minimum: 1.0
                type: integer
              checkpointKeep:
                default: 2
                description: How many checkpoints to keep, for a job or a program that does not say.
                format: int32
                maximum: 1000.0
                minimum: 1.0
                type: integer
              checkpointSnapshot:
                default: true
                description: |-
                  Whether a checkpoint is written from a copy in free memory, so that the program goes on
                  meanwhile.
                type: boolean
              kernelTimeLimitSeconds:
                description: The longest that one launch may run. Unlimited if left out.
                format: int32
                maximum: 604800.0
                minimum: 1.0
                nullable: true
                type: integer
              maxSpillMiB:
                description: >-
                  The most spill that a process may ask for. With 0 it may have none. Unlimited
                  if left out.
                format: int32
                maximum: 524288.0
                minimum: 0.0
                nullable: true
                type: integer
              pool:
                default: adaptive
                description: |-
                  What a CPU slice does with freed memory: `keep` it for the next allocation, `release` it at
                  once, or give back what has lain idle (`adaptive`).
                enum:
                - keep
                - adaptive
                - release
                type: string
              precision:
                default: exact
                description: |-
                  Arithmetic on a CPU slice. `exact` follows IEEE 754. `fast` flushes subnormal numbers to zero.
                  `ordered` is `exact`, and also runs atomics in a fixed order.
                enum:
                - fast
                - exact
                - ordered
                type: string
              residentPercent:
                default: 100
                description: |-
                  The percentage of a CPU slice's memory that stays in RAM. The least recently used data
                  beyond it moves to disk.
                format: int32
                maximum: 100.0
                minimum: 1.0
                type: integer
              spinMicroseconds:
                default: 200
                description: How long a thread of a CPU slice spins for more work before it sleeps.
                format: int32
                maximum: 100000.0
                minimum: 0.0
                type: integer
              threadsPercent:
                default: 100
                description: >-
                  The workers of a CPU slice, as a percentage of its CPUs. There is always at
                  least one.
                format: int32
                maximum: 100.0
                minimum: 1.0
                type: integer
              wipe:
                default: false
                description: Whether a card's memory is zeroed before it is freed.
                type: boolean
            type: object
        required:
        - spec
        title: VGPUPolicy
        type: object
        x-kubernetes-validations:
        - message: the name must be at most 63 characters, and not auto
          rule: self.metadata.name != 'auto' && size(self.metadata.name) <= 63
    served: true
    storage: true
