# A buffer that is only a formula. Each point of a signal becomes a weighted mean of all the others,
# through a dense matrix of weights that would fill 16 GiB. The kernel reads it like an array, and
# each element is generated as it is used: the matrix takes no memory, and loses nothing.
#
#   vgpu run manifests/examples/formula.yaml --memory 16Mi
#   vgpu run manifests/examples/formula.yaml --input signal=mine.npy    # floats, with one axis
#
# Put your own formula in `weights`. Data with no formula gains nothing here: see tensor-train.yaml.
apiVersion: vgpu.spacewink.io/v1alpha1
kind: VGPUJob
metadata:
  name: formula
spec:
  gpus: 1
  program:
    params:
      sampleCount: 65536
      reach: 0.05       # of the weights at their widest, as a share of the signal
      side: 256         # of the picture
    derived:
      count: len(signal)

    source: |
      // A bell around the diagonal, which is narrow at the signal's ends.
      __device__ float bell(float row, float column) {
          float along = row / param::count, widest = param::reach * param::count;
          float distance = (column - row) * (1 / (widest * (0.1f + 3.6f * along * (1 - along))));
          return 1 / (1 + distance * distance);
      }

      __global__ void smooth(const float *signal, float *smoothed, int count) {
          int row = blockIdx.x * blockDim.x + threadIdx.x;
          if (row >= count) return;

          // Short runs are summed as floats, and the runs as doubles.
          double sum = 0, total = 0;
          for (int start = 0; start < count; start += 256) {
              float runSum = 0, runTotal = 0;
              for (int column = start; column < min(start + 256, count); column++) {
                  float weight = formula::weights(row, column);
                  runSum += weight * signal[column];
                  runTotal += weight;
              }
              sum += runSum, total += runTotal;
          }
          smoothed[row] = sum / total;
      }

    buffers:
      weights: {dtype: f32, shape: [count, count], formula: "bell(i, j)"}
      signal: {dtype: f32, shape: [sampleCount], formula: "sin(12.0 * i / sampleCount) + normal(1)"}
      smoothed: {dtype: f32, shape: [count]}
      picture:
        dtype: f32
        shape: [side, side]
        formula: formula::weights(i * param::count / param::side, j * param::count / param::side)

    steps:
      - launch: smooth(signal, smoothed, count)
        threads: [count]

    outputs:
      - {buffer: smoothed, file: smoothed.npy}
      - {buffer: picture, file: weights.png, colormap: magma}

    results:
      - {name: matrixBytes, value: 4 * count ** 2}
      - {name: bufferBytes, value: 4 * (2 * count + side ** 2)}
      - {name: ratio, value: count ** 2 / (2 * count + side ** 2)}

    checks:
      - name: a mean is no larger than the signal
        expect: max(abs(smoothed)) <= max(abs(signal)) * 1.0001
