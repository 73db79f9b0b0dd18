# The job whose checkpoints are beside this file. Neither may ever change: they are what the first
# release wrote, and every later release must resume from them.
apiVersion: vgpu.spacewink.io/v1alpha1
kind: VGPUJob
metadata: {name: test}
spec:
  program:
    params: {passes: 100000}
    source: |
      __device__ unsigned calls;
      __global__ void scatter(unsigned *noise) {
          noise[threadIdx.x] = (threadIdx.x + 1) * 2654435761u;
      }
      __global__ void add(const long long *total, long long *next, long long amount) {
          *next = *total + amount + calls++;
      }
    buffers:
      noise: {dtype: u32, shape: [8, 8]}
      halves: {dtype: f32, shape: [17000], fill: 0.5}
      zeros: {dtype: u8, shape: [70000]}
      total: {dtype: i64, shape: [1]}
      next: {dtype: i64, shape: [1]}
    steps:
      - {launch: scatter(noise), grid: [1], block: [64]}
      - repeat: passes
        index: pass
        steps:
          - {launch: 'add(total, next, pass)', threads: [1], block: [1]}
          - swap: [total, next]
    checks:
      - expect: total == passes * (passes - 1)
      - expect: halves == 0.5
      - expect: noise[7, 7] == 64 * 2654435761 % 2 ** 32
