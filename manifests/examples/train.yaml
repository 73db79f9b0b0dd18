# Trains a classifier with one hidden layer, by Adam on the whole table. It saves checkpoints, so
# Ctrl-C or an eviction loses at most a few seconds, and the weights come out the same to the bit.
# The sample is three spirals. The picture shows what was learnt, over the first two features.
#
#   vgpu run manifests/examples/train.yaml    # Ctrl-C, and run it again
#   vgpu run manifests/examples/train.yaml --input examples=mine.csv --output-dir out/mine
#
# The table has a column named label, and its other columns are features. A folder's checkpoints
# belong to one run: for other data or params, use another folder.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: train
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
---
apiVersion: vgpu.spacewink.io/v1alpha1
kind: VGPUJob
metadata:
  name: train
spec:
  gpus: 1
  checkpoint: {every: 5s, claimName: train}
  outputs: {claimName: train}
  program:
    params:
      sampleRows: 3072
      hidden: 128
      epochs: 4000
      rate: 0.01
      side: 384         # of the picture
    derived:
      rows: shape(table, 0)
      features: shape(table, 1)
      classCount: len(classes)
      chunks: ceil(rows / 128)
      height: features + 1 + classCount

    inputs:
      examples: {}
    labels:
      classes: []

    source: |
      constexpr int FEATURES = param::features, CLASSES = param::classCount, HIDDEN = param::hidden;

      // The weights have a column for each hidden unit: its inputs, its bias, and its outputs.
      constexpr int BIAS = FEATURES, OUTPUTS = BIAS + 1, HEIGHT = OUTPUTS + CLASSES;

      __device__ double spirals(int row, int axis) {
          double radius = formula::uniform(1, row);
          double angle = 8 * radius + 2.0944 * (row % 3) + 0.3 * formula::normal(2, row);
          return radius * (axis ? sin(angle) : cos(angle));
      }

      // Gives each feature a mean of 0 and a deviation of 1, in a row of its own.
      __global__ void standardise(const float *table, float *inputs, float *scales, int rows) {
          int f = blockIdx.x * blockDim.x + threadIdx.x;
          if (f >= FEATURES) return;
          double mean = 0, variance = 0;
          for (int row = 0; row < rows; row++) mean += table[row * FEATURES + f];
          mean /= rows;
          for (int row = 0; row < rows; row++) {
              double gap = table[row * FEATURES + f] - mean;
              variance += gap * gap / rows;
          }
          double deviation = variance > 0 ? sqrt(variance) : 1;
          for (int row = 0; row < rows; row++)
              inputs[f * rows + row] = (table[row * FEATURES + f] - mean) / deviation;
          scales[f] = mean, scales[FEATURES + f] = deviation;
      }

      // `unit` is a column of the weights, whose elements are `stride` apart.
      __device__ float activation(const float *unit, int stride, const float *input) {
          float sum = unit[BIAS * stride];
          for (int f = 0; f < FEATURES; f++) sum += unit[f * stride] * input[f];
          return sum > 0 ? sum : 0;
      }

      // Writes the chance of each class, and returns the likeliest.
      __device__ int classify(const float *weights, const float *input, float *chance) {
          for (int c = 0; c < CLASSES; c++) chance[c] = 0;
          for (int h = 0; h < HIDDEN; h++) {
              float active = activation(weights + h, HIDDEN, input);
              for (int c = 0; c < CLASSES; c++) chance[c] += active * weights[(OUTPUTS + c) * HIDDEN + h];
          }
          int best = 0;
          float top = chance[0], total = 0;
          for (int c = 1; c < CLASSES; c++)
              if (chance[c] > top) top = chance[c], best = c;
          for (int c = 0; c < CLASSES; c++) total += chance[c] = expf(chance[c] - top);
          for (int c = 0; c < CLASSES; c++) chance[c] /= total;
          return best;
      }

      // A thread for each row. The errors are the cross-entropy's slopes in the class scores.
      __global__ void forward(const float *weights, const float *inputs, const int *labels,
                              float *errors, int *predicted, int rows) {
          int row = blockIdx.x * blockDim.x + threadIdx.x;
          if (row >= rows) return;
          float input[FEATURES], chance[CLASSES];
          for (int f = 0; f < FEATURES; f++) input[f] = inputs[f * rows + row];
          predicted[row] = classify(weights, input, chance);
          for (int c = 0; c < CLASSES; c++) errors[c * rows + row] = chance[c] - (c == labels[row]);
      }

      // A thread for each unit and 128 rows. With no atomics, every run adds in the same order.
      __global__ void backward(const float *weights, const float *inputs, const float *errors,
                               float *slopes, int rows) {
          int h = blockIdx.x * blockDim.x + threadIdx.x, chunk = blockIdx.y;
          if (h >= HIDDEN) return;
          float unit[HEIGHT], slope[HEIGHT] = {}, input[FEATURES];
          for (int k = 0; k < HEIGHT; k++) unit[k] = weights[k * HIDDEN + h];
          for (int row = 128 * chunk; row < min(128 * chunk + 128, rows); row++) {
              for (int f = 0; f < FEATURES; f++) input[f] = inputs[f * rows + row];
              float active = activation(unit, 1, input), blame = 0;
              for (int c = 0; c < CLASSES; c++) {
                  blame += errors[c * rows + row] * unit[OUTPUTS + c];
                  slope[OUTPUTS + c] += errors[c * rows + row] * active;
              }
              if (active == 0) blame = 0;
              slope[BIAS] += blame;
              for (int f = 0; f < FEATURES; f++) slope[f] += blame * input[f];
          }
          for (int k = 0; k < HEIGHT; k++) slopes[(chunk * HEIGHT + k) * HIDDEN + h] = slope[k];
      }

      __global__ void adam(float *weights, float *mean, float *square, const float *slopes,
                           int chunks, int rows, float step) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i >= HEIGHT * HIDDEN) return;
          float slope = 0;
          for (int chunk = 0; chunk < chunks; chunk++) slope += slopes[chunk * HEIGHT * HIDDEN + i];
          slope /= rows;
          mean[i] += 0.1f * (slope - mean[i]);
          square[i] += 0.001f * (slope * slope - square[i]);
          weights[i] -= step * mean[i] / (sqrtf(square[i]) + 1e-8f);
      }

      // Each class has a hue. The picture spans three deviations each way.
      __global__ void paint(const float *weights, float *picture, int side) {
          int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
          if (x >= side || y >= side) return;
          float input[FEATURES + 1] = {6.f * x / side - 3, 3 - 6.f * y / side}, chance[CLASSES];
          classify(weights, input, chance);
          for (int channel = 0; channel < 3; channel++) {
              float shade = 0.65f;
              for (int c = 0; c < CLASSES; c++)
                  shade += 0.3f * chance[c] * cospif(2.f * c / CLASSES + channel / 1.5f + 0.15f);
              picture[(y * side + x) * 3 + channel] = shade;
          }
      }

      __global__ void plot(const float *inputs, float *picture, int rows, int side) {
          int row = blockIdx.x * blockDim.x + threadIdx.x;
          if (row >= rows) return;
          int x = floorf((3 + inputs[row]) * side / 6);
          int y = floorf((3 - (FEATURES > 1 ? inputs[rows + row] : 0)) * side / 6);
          if (x < 0 || y < 0 || x >= side || y >= side) return;
          for (int channel = 0; channel < 3; channel++) picture[(y * side + x) * 3 + channel] = 0;
      }

    buffers:
      table:
        dtype: f32
        shape: [sampleRows, 2]
        formula: spirals(i, j)
        input: examples
        except: [label]
      truth:
        dtype: i32
        shape: [sampleRows]
        formula: i % 3
        input: examples
        column: label
        labels: classes
        sampleLabels: 3
      standard: {dtype: f32, shape: [features, rows]}
      scales: {dtype: f32, shape: [2, features]}
      weights:
        dtype: f32
        shape: [height, hidden]
        formula: "normal(3) / sqrt(1.0 * (i > param::features ? param::hidden : param::features))"
      errors: {dtype: f32, shape: [classCount, rows]}
      predicted: {dtype: i32, shape: [rows]}
      slopes: {dtype: f32, shape: [chunks, height, hidden]}
      meanSlope: {dtype: f32, shape: [height, hidden]}
      meanSquare: {dtype: f32, shape: [height, hidden]}
      picture: {dtype: f32, shape: [side, side, 3]}

    steps:
      - {launch: "standardise(table, standard, scales, rows)", threads: [features]}
      - repeat: epochs
        index: epoch
        steps:
          - {launch: "forward(weights, standard, truth, errors, predicted, rows)", threads: [rows]}
          - launch: backward(weights, standard, errors, slopes, rows)
            threads: [hidden, chunks]
            block: [64, 1]
          - launch: >-
              adam(weights, meanSlope, meanSquare, slopes, chunks, rows,
              rate * sqrt(1 - 0.999 ** (epoch + 1)) / (1 - 0.9 ** (epoch + 1)))
            threads: [height * hidden]
      - {launch: "forward(weights, standard, truth, errors, predicted, rows)", threads: [rows]}
      - {launch: "paint(weights, picture, side)", threads: [side, side]}
      - {launch: "plot(standard, picture, rows, side)", threads: [rows]}

    outputs:
      - {buffer: weights, file: weights.npy}
      - {buffer: scales, file: scales.npy}
      - file: predictions.csv
        columns:
          - {buffer: truth, header: label, labels: classes}
          - {buffer: predicted, labels: classes}
      - {buffer: picture, file: train.png}

    results:
      - {name: trainingAccuracy, value: mean(predicted == truth)}

    checks:
      - name: every row has a label
        expect: len(truth) == rows
      - name: the weights are finite
        expect: abs(weights) < 1e30
