# Gravity between all pairs of bodies, with leapfrog steps and G = 1. In the sample, two spinning
# discs pass close to each other, and tear out tails.
#
#   vgpu run manifests/examples/nbody.yaml
#   vgpu run manifests/examples/nbody.yaml --input bodies=mine.csv --set dt=0.001
#
# The table has the columns x, y, z, vx, vy, vz and mass, and so has the one that is written.
apiVersion: vgpu.spacewink.io/v1alpha1
kind: VGPUJob
metadata:
  name: nbody
spec:
  gpus: 1
  program:
    params:
      sampleBodies: 4096
      steps: 600
      dt: 0.02
      softening: 0.1    # a length, which keeps close encounters finite
      drift: 0.01       # the most that the energy may change, as a share of its parts
      side: 512         # of the picture
      view: 12          # the length that it spans
    derived:
      count: shape(state, 0)

    inputs:
      bodies: {}

    source: |
      struct Body { float x, y, z, vx, vy, vz, mass; };

      // Bodies 0 and 1 are heavy. The others circle one of them.
      __device__ float discs(int body, int field) {
          float sign = body % 2 ? 1 : -1;
          float radius = body < 2 ? 0 : 0.3 + 1.1 * formula::uniform(1, body);
          float angle = 6.2831853 * formula::uniform(2, body), speed = body < 2 ? 0 : rsqrtf(radius);
          float fields[] = {sign * 3.0f + radius * cosf(angle), sign * -1.8f + radius * sinf(angle),
                            radius * 0.02f * (float)formula::normal(3, body),
                            sign * -0.36f - speed * sinf(angle), speed * cosf(angle), 0,
                            body < 2 ? 1 : 0.05f / param::sampleBodies};
          return fields[field];
      }

      __device__ float inverseDistance(float dx, float dy, float dz) {
          return rsqrtf(float(param::softening * param::softening) + dx * dx + dy * dy + dz * dz);
      }

      __global__ void move(Body *bodies, int count, float dt) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i >= count) return;
          Body &b = bodies[i];
          b.x += b.vx * dt, b.y += b.vy * dt, b.z += b.vz * dt;
      }

      // It writes only velocities, and reads only positions and masses of other bodies.
      __global__ void pull(Body *bodies, int count, float dt) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i >= count) return;
          Body &b = bodies[i];
          float ax = 0, ay = 0, az = 0;
          for (int j = 0; j < count; j++) {
              float dx = bodies[j].x - b.x, dy = bodies[j].y - b.y, dz = bodies[j].z - b.z;
              float near = inverseDistance(dx, dy, dz), strength = bodies[j].mass * near * near * near;
              ax += strength * dx, ay += strength * dy, az += strength * dz;
          }
          b.vx += ax * dt, b.vy += ay * dt, b.vz += az * dt;
      }

      // Each body's kinetic energy, and its half of each pair's potential energy.
      __global__ void measure(const Body *bodies, double *energy, int count) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i >= count) return;
          Body b = bodies[i];
          double depth = 0;
          for (int j = 0; j < count; j++) {
              float near = inverseDistance(bodies[j].x - b.x, bodies[j].y - b.y, bodies[j].z - b.z);
              depth += j == i ? 0 : bodies[j].mass * near;
          }
          energy[i] = b.mass * (b.vx * b.vx + b.vy * b.vy + b.vz * b.vz) / 2;
          energy[count + i] = -b.mass * depth / 2;
      }

      // The view down the z axis, in which every body glows alike.
      __global__ void paint(const Body *bodies, float *picture, int count, int side, float view) {
          int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
          if (x >= side || y >= side) return;
          float light = 0, scale = side / view;
          for (int j = 0; j < count; j++) {
              float dx = bodies[j].x * scale - (x - side / 2), dy = bodies[j].y * scale + (y - side / 2);
              float glow = 1 / (1 + 0.5f * (dx * dx + dy * dy));
              light += glow * (glow + 0.1f);
          }
          picture[y * side + x] = log1pf(2 * light);
      }

    labels:
      fields: [x, "y", z, vx, vy, vz, mass]

    buffers:
      state:
        dtype: f32
        shape: [sampleBodies, 7]
        formula: discs(i, j)
        input: bodies
        columns: [x, "y", z, vx, vy, vz, mass]
      before: {dtype: f64, shape: [2, count]}
      after: {dtype: f64, shape: [2, count]}
      picture: {dtype: f32, shape: [side, side]}

    steps:
      - {launch: "measure(state, before, count)", threads: [count]}
      - repeat: steps
        steps:
          - {launch: "move(state, count, dt / 2)", threads: [count]}
          - {launch: "pull(state, count, dt)", threads: [count]}
          - {launch: "move(state, count, dt / 2)", threads: [count]}
      - {launch: "measure(state, after, count)", threads: [count]}
      - {launch: "paint(state, picture, count, side, view)", threads: [side, side]}

    outputs:
      - file: bodies.csv
        columns: [{buffer: state, headers: fields}]
      - {buffer: picture, file: nbody.png, colormap: magma}

    results:
      - {name: energyBefore, value: sum(before)}
      - {name: energyAfter, value: sum(after)}

    checks:
      - name: a body has seven numbers
        expect: shape(state, 1) == 7
      - name: the softening is positive
        expect: softening > 0
      - name: energy is conserved. If not, lower `dt`
        expect: abs(sum(after - before)) <= drift * sum(abs(before))
