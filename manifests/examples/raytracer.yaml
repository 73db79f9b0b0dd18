# A ray tracer: spheres on a chequered floor, with shadows, highlights and reflections. The floor is
# y = 0, and the camera looks along z.
#
#   vgpu run manifests/examples/raytracer.yaml
#   vgpu run manifests/examples/raytracer.yaml --input scene=mine.csv --set width=1920 --set height=1080
apiVersion: vgpu.spacewink.io/v1alpha1
kind: VGPUJob
metadata:
  name: raytracer
spec:
  gpus: 1
  program:
    params:
      width: 960
      height: 540
      samples: 3        # rays along each side of a pixel
      bounces: 5

    inputs:
      scene:
        text: |
          x,y,z,radius,red,green,blue,mirror
          0,1.2,7.5,1.2,0.8,0.8,0.8,0.85
          -2.4,0.9,6.8,0.9,0.9,0.08,0.05,0.15
          2.4,0.9,6.6,0.9,0.05,0.25,0.9,0.15
          -1.1,0.4,5,0.4,1,0.6,0.02,0.2
          0.3,0.3,4.5,0.3,0.05,0.7,0.2,0.1
          1.3,0.4,4.9,0.4,0.8,0.8,0.8,0.7
          -5,1.5,12,1.5,0.1,0.6,0.6,0.3
          4.6,1.5,12.5,1.5,0.6,0.1,0.7,0.3

    source: |
      struct Vec { float x, y, z; };
      __device__ Vec operator+(Vec a, Vec b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
      __device__ Vec operator-(Vec a, Vec b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
      __device__ Vec operator*(Vec a, float s) { return {a.x * s, a.y * s, a.z * s}; }
      __device__ float dot(Vec a, Vec b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
      __device__ Vec unit(Vec a) { return a * rsqrtf(dot(a, a)); }

      struct Sphere { Vec centre; float radius; Vec colour; float mirror; };
      constexpr float FAR = 60;    // where the floor has faded into the sky

      // The nearest sphere that a ray enters within `distance`, which it then shortens; or -1.
      __device__ int nearest(const Sphere *spheres, int count, Vec from, Vec along, float &distance) {
          int found = -1;
          for (int i = 0; i < count; i++) {
              Vec to = spheres[i].centre - from;
              float middle = dot(to, along);
              float half2 = middle * middle - dot(to, to) + spheres[i].radius * spheres[i].radius;
              if (half2 <= 0 || middle <= 0) continue;
              float entry = middle - sqrtf(half2);
              if (entry > 0 && entry < distance) distance = entry, found = i;
          }
          return found;
      }

      __device__ Vec trace(const Sphere *spheres, int count, Vec from, Vec along, int bounces) {
          const Vec sun = {-0.48f, 0.8f, -0.36f}, haze = {0.8f, 0.87f, 1}, white = {1, 1, 1};
          Vec light = {};
          float share = 1;    // of the pixel, that this leg of the ray still decides
          for (int bounce = 0; bounce < bounces; bounce++) {
              float distance = along.y < 0 ? fminf(-from.y / along.y, FAR) : FAR;
              int hit = nearest(spheres, count, from, along, distance);
              if (distance == FAR)
                  return light + (haze - Vec{0.65f, 0.5f, 0.1f} * sqrtf(fmaxf(along.y, 0))) * share;

              from = from + along * distance;
              bool dark = (int)(floorf(from.x) + floorf(from.z)) & 1;
              Vec normal = {0, 1, 0}, colour = white * (dark ? 0.08f : 0.75f);
              float mirror = 0.2f;
              if (hit >= 0) {
                  Sphere sphere = spheres[hit];
                  normal = unit(from - sphere.centre), colour = sphere.colour, mirror = sphere.mirror;
              }
              from = from + normal * 1e-3f;
              along = along - normal * (2 * dot(along, normal));

              float fog = distance * distance / (FAR * FAR), clear = FAR;
              float lit = nearest(spheres, count, from, sun, clear) < 0;
              float diffuse = 0.15f + 0.85f * lit * fmaxf(dot(normal, sun), 0);
              float glint = lit * fmaxf(dot(along, sun), 0);
              for (int i = 0; i < 7; i++) glint *= glint;
              Vec surface = colour * (diffuse * (1 - mirror)) + white * glint;
              light = light + (surface * (1 - fog) + haze * fog) * share;
              share *= mirror * (1 - fog);
          }
          return light;
      }

      __global__ void render(const Sphere *spheres, int count, Vec *picture, int width, int height,
                             int samples, int bounces) {
          int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
          if (x >= width || y >= height) return;
          Vec sum = {};
          for (int i = 0; i < samples * samples; i++) {
              float right = (x + (i % samples + 0.5f) / samples - width / 2.f) / height;
              float down = (y + (i / samples + 0.5f) / samples - height / 2.f) / height;
              Vec along = unit({right, -down - 0.2f, 1.4f});
              sum = sum + trace(spheres, count, {0.113f, 2, 0.071f}, along, bounces);
          }
          sum = sum * (1.f / (samples * samples));
          picture[y * width + x] = {sqrtf(sum.x), sqrtf(sum.y), sqrtf(sum.z)};    // a gamma of 2
      }

    buffers:
      spheres: {dtype: f32, input: scene, columns: [x, "y", z, radius, red, green, blue, mirror]}
      picture: {dtype: f32, shape: [height, width, 3]}

    steps:
      - launch: render(spheres, shape(spheres, 0), picture, width, height, samples, bounces)
        threads: [width, height]

    outputs:
      - {buffer: picture, file: raytracer.png}
      - {buffer: picture, file: raytracer.npy}

    checks:
      - name: a sphere has eight numbers
        expect: shape(spheres, 1) == 8
      - name: no light is negative, so colours and mirrors are from 0 to 1
        expect: picture >= 0
