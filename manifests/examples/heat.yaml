# Heat diffusion. Five torches spiral out from the centre of an insulated plate, and spark as they
# go: the last sparks are still sharp when the first have melted into one glow.
#
#   vgpu run manifests/examples/heat.yaml        # here, into out/heat/
#   kubectl apply -f manifests/examples/heat.yaml
apiVersion: vgpu.spacewink.io/v1alpha1
kind: VGPUJob
metadata:
  name: heat
spec:
  gpus: 1
  program:
    params:
      size: 768         # cells along a side
      alpha: 0.03       # diffusivity, in cells² a step; stable up to 0.25
      torches: 5
      bursts: 40        # sparks from each torch
      pause: 200        # steps between bursts
      heat: 50000       # in one spark, as degrees × cells
      variance: 16      # of a new spark, in cells²
      stride: 8.3       # cells outward between bursts
      twist: 0.095      # radians between bursts
      tau: 6.283185307179586

    source: |
      // One explicit step of the heat equation. An edge cell is its own neighbour: no heat leaves.
      __global__ void diffuse(const float *plate, float *next, int size, float alpha) {
          int x = blockIdx.x * blockDim.x + threadIdx.x;
          int y = blockIdx.y * blockDim.y + threadIdx.y;
          if (x >= size || y >= size) return;

          int i = y * size + x;
          float here = plate[i], flow = 0;
          if (x > 0) flow += plate[i - 1] - here;
          if (x < size - 1) flow += plate[i + 1] - here;
          if (y > 0) flow += plate[i - size] - here;
          if (y < size - 1) flow += plate[i + size] - here;
          next[i] = fmaf(alpha, flow, here);
      }

      // A bell of volume 1. exp() may differ in its last bit between devices, and arithmetic does
      // not, so this squares its way to (1 - z/n)^n: the checksum is then the same everywhere.
      __device__ double bell(double distance2, double variance) {
          double z = distance2 / (2 * variance);
          if (z > 30) return 0;
          double power = 1 - z / (1 << 26);
          for (int i = 0; i < 26; i++) power *= power;
          return power / (6.283185307179586 * variance);
      }

      // Drops a spark at (sx, sy) from the centre. Diffusion only widens a bell, by a known
      // `spread`, so the same spark is added to `exact` as it must look at the end.
      __global__ void spark(float *plate, double *exact, int size, double sx, double sy,
                            double heat, double variance, double spread) {
          int x = blockIdx.x * blockDim.x + threadIdx.x;
          int y = blockIdx.y * blockDim.y + threadIdx.y;
          if (x >= size || y >= size) return;

          double dx = x - size / 2 - sx, dy = y - size / 2 - sy;
          double distance2 = dx * dx + dy * dy;
          plate[y * size + x] += heat * bell(distance2, variance);
          exact[y * size + x] += heat * bell(distance2, variance + spread);
      }

    buffers:
      plate: {dtype: f32, shape: [size, size], fill: 20}
      next: {dtype: f32, shape: [size, size]}
      exact: {dtype: f64, shape: [size, size], fill: 20}

    steps:
      - repeat: bursts
        index: burst
        steps:
          - repeat: torches
            index: torch
            steps:
              - launch: >-
                  spark(plate, exact, size,
                  stride * (burst + 1) * cos(twist * burst + tau * torch / torches),
                  stride * (burst + 1) * sin(twist * burst + tau * torch / torches),
                  heat, variance, 2 * alpha * pause * (bursts - burst))
                threads: [size, size]
          - repeat: pause
            steps:
              - launch: diffuse(plate, next, size, alpha)
                threads: [size, size]
              - swap: [plate, next]

    outputs:
      - {buffer: plate, file: heat.npy}
      - {buffer: plate, file: heat.png, colormap: inferno, range: [20, 200]}

    checks:
      - name: heat is conserved
        expect: abs(sum(plate - 20) / (heat * torches * bursts) - 1) < 1e-5
      - name: every cell is near the analytic solution
        expect: max(abs(plate - exact)) / max(exact - 20) < 0.005
