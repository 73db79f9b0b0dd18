# Tensor-train compression to a stated relative error, and arithmetic with no decompression. An array
# is folded into axes of length `side`, and becomes a chain of small cores, one for each axis. The
# job compresses a and b, forms alpha a + beta b and the dot product from their cores, and reports
# each array's ratio and measured error.
#
#   vgpu run manifests/examples/tensor-train.yaml
#   vgpu run manifests/examples/tensor-train.yaml --input a=mine.npy --set tolerance=1e-3
#   vgpu run manifests/examples/tensor-train.yaml --set noise=1 --set sampleCount=4096 --set rank=64
#
# The last is random data, whose train is larger than itself. An input of any shape is read flat,
# and padded with zeros to a power of `side`. Core t has the shape [ranks[t], side, ranks[t + 1]], and
# a file of cores holds them end to end.
apiVersion: vgpu.spacewink.io/v1alpha1
kind: VGPUJob
metadata:
  name: tensor-train
spec:
  gpus: 1
  program:
    params:
      sampleCount: 4194304
      noise: 0          # added to the sample of a
      tolerance: 1e-5
      side: 4
      rank: 16          # the most that a core may have
      alpha: 2
      beta: -1
    derived:
      count: len(a)
      axes: max(2, ceil(log(count - 0.5) / log(side)))
      padded: side ** axes
      most: rank * side     # rows of an unfolding
      room: axes * rank * most

    source: |
      constexpr int SIDE = param::side, MOST = param::most, CHUNK = 1024;

      __device__ double chirp(double x) { return sin(60 * x * x) / (1 + 8 * x) + sqrt(x); }

      // Where a core starts.
      __device__ int start(const int *ranks, int axis) {
          int at = 0;
          for (int t = 0; t < axis; t++) at += ranks[t] * SIDE * ranks[t + 1];
          return at;
      }

      __global__ void resize(const double *from, int fromCount, double *to, int toCount) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i < toCount) to[i] = i < fromCount ? from[i] : 0;
      }

      // ---- Compression
      //
      // What is left to compress is a matrix W, with a row for each value of the last rank and of
      // this axis. The leading eigenvectors of W Wᵀ become the core, and W is projected on them.

      // A warp takes a chunk of columns, and forms its part of W Wᵀ in tiles of 4 by 4.
      __global__ void gramParts(const double *w, const int *ranks, double *parts, int axis,
                                int columns) {
          int rows = ranks[axis] * SIDE, end = min(columns, CHUNK * (int)(blockIdx.x + 1));
          double *part = parts + (size_t)blockIdx.x * rows * rows;
          for (int top = 0; top < rows; top += 4)
              for (int left = 0; left <= top; left += 4) {
                  double sum[16] = {};
                  for (int first = CHUNK * blockIdx.x; first < end; first += 32) {
                      int column = first + threadIdx.x;
                      if (column >= end) continue;
                      #pragma unroll
                      for (int k = 0; k < 16; k++)
                          sum[k] += w[min(top + k / 4, rows - 1) * columns + column] *
                                    w[min(left + k % 4, rows - 1) * columns + column];
                  }
                  #pragma unroll
                  for (int k = 0; k < 16; k++) {
                      for (int lane = 16; lane; lane /= 2) sum[k] += __shfl_xor_sync(~0u, sum[k], lane);
                      int i = top + k / 4, j = left + k % 4;
                      if (threadIdx.x == 0 && i < rows && j <= i) part[i * rows + j] = sum[k];
                  }
              }
      }

      __global__ void gramSum(const double *parts, const int *ranks, double *gram, int axis,
                              int columns) {
          int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
          if (j > i || i >= MOST) return;
          size_t rows = ranks[axis] * SIDE;
          double sum = 0;
          for (int chunk = 0; i < rows && chunk * CHUNK < columns; chunk++)
              sum += parts[(chunk * rows + i) * rows + j];
          gram[i * MOST + j] = gram[j * MOST + i] = sum;
      }

      // The eigenvalues ascend, and those dropped add up to the squared error: `share` of the total.
      __global__ void truncate(const double *energy, const double *vectors, int *ranks, double *cores,
                               int axis, int columns, double share) {
          double total = 0, dropped = 0;
          for (int k = 0; k < MOST; k++) total += energy[k];
          int rows = ranks[axis] * SIDE, kept = MOST;
          while (kept > 1 && (dropped += energy[MOST - kept]) <= share * total) kept--;
          ranks[axis + 1] = kept = min(min(kept, (int)param::rank), min(rows, columns));

          double *core = cores + start(ranks, axis);
          for (int i = 0; i < rows; i++)
              for (int r = 0; r < kept; r++) core[i * kept + r] = vectors[i * MOST + MOST - 1 - r];
      }

      // Multiplies by the core's transpose, or by the core itself to undo that.
      __global__ void project(const double *__restrict__ w, double *__restrict__ next,
                              const int *ranks, const double *cores, int axis, int columns, int undo) {
          int column = blockIdx.x * blockDim.x + threadIdx.x;
          if (column >= columns) return;
          const double *core = cores + start(ranks, axis);
          int rows = ranks[axis] * SIDE, kept = ranks[axis + 1];
          for (int i = 0; i < (undo ? rows : kept); i++) {
              double sum = 0;
              for (int k = 0; k < (undo ? kept : rows); k++)
                  sum += core[undo ? i * kept + k : k * kept + i] * w[k * columns + column];
              next[i * columns + column] = sum;
          }
      }

      // The last core is all that is left of W.
      __global__ void finish(const double *w, int *ranks, double *cores, int *stored, int axes) {
          ranks[axes] = 1;
          int last = start(ranks, axes - 1);
          *stored = start(ranks, axes);
          for (int i = last; i < *stored; i++) cores[i] = w[i - last];
      }

      // ---- Arithmetic on cores

      // A sum's cores have those of its terms on their diagonal. Both share the end ranks of 1.
      __global__ void addRanks(const int *ranksA, const int *ranksB, int *ranks, int *stored, int axes) {
          for (int t = 1; t < axes; t++) ranks[t] = ranksA[t] + ranksB[t];
          *stored = start(ranks, axes);
      }

      __global__ void addCores(const double *coresA, const int *ranksA, const double *coresB,
                               const int *ranksB, double *cores, const int *ranks, double alpha,
                               double beta) {
          int t = blockIdx.x;
          const double *a = coresA + start(ranksA, t), *b = coresB + start(ranksB, t);
          double *core = cores + start(ranks, t);
          int width = ranks[t + 1], widthA = ranksA[t + 1], widthB = ranksB[t + 1];
          for (int e = threadIdx.x; e < ranks[t] * SIDE * width; e += blockDim.x) {
              int i = e / width, j = e % width;
              int iB = i - (ranks[t] - ranksB[t]) * SIDE, jB = j - (width - widthB);
              core[e] = 0;
              if (i < ranksA[t] * SIDE && j < widthA) core[e] = (t ? 1 : alpha) * a[i * widthA + j];
              if (iB >= 0 && jB >= 0) core[e] = (t ? 1 : beta) * b[iB * widthB + jB];
          }
      }

      // One block sweeps along both trains. `link` is their contraction so far, for each two ranks.
      __global__ void dot(const double *coresA, const int *ranksA, const double *coresB,
                          const int *ranksB, double *link, double *half, int axes) {
          if (threadIdx.x == 0) link[0] = 1;
          for (int t = 0; t < axes; t++) {
              const double *a = coresA + start(ranksA, t), *b = coresB + start(ranksB, t);
              int widthA = ranksA[t + 1], widthB = ranksB[t + 1], sliceB = SIDE * widthB;
              __syncthreads();
              for (int e = threadIdx.x; e < ranksA[t] * sliceB; e += blockDim.x) {
                  half[e] = 0;
                  for (int k = 0; k < ranksB[t]; k++)
                      half[e] += link[e / sliceB * ranksB[t] + k] * b[k * sliceB + e % sliceB];
              }
              __syncthreads();
              for (int e = threadIdx.x; e < widthA * widthB; e += blockDim.x) {
                  link[e] = 0;
                  for (int k = 0; k < ranksA[t] * SIDE; k++)
                      link[e] += a[k * widthA + e / widthB] * half[k * widthB + e % widthB];
              }
          }
      }

    buffers:
      a:
        dtype: f64
        shape: [sampleCount]
        formula: chirp(i / sampleCount) + noise * normal(1)
        flat: true
      b: {dtype: f64, shape: [count], formula: "1 / (1 + 100.0 * i / param::count)", flat: true}
      w: {dtype: f64, shape: [padded]}
      next: {dtype: f64, shape: [padded]}
      parts: {dtype: f64, shape: [ceil(padded / 1024) + most, most]}
      gram: {dtype: f64, shape: [most, most]}
      energy: {dtype: f64, shape: [most]}
      vectors: {dtype: f64, shape: [most, most]}
      coresA: {dtype: f64, shape: [room]}
      coresB: {dtype: f64, shape: [room]}
      coresSum: {dtype: f64, shape: [4 * room]}
      ranksA: {dtype: i32, shape: [axes + 1], fill: 1}
      ranksB: {dtype: i32, shape: [axes + 1], fill: 1}
      ranksSum: {dtype: i32, shape: [axes + 1], fill: 1}
      storedA: {dtype: i32, shape: [1]}
      storedB: {dtype: i32, shape: [1]}
      storedSum: {dtype: i32, shape: [1]}
      restoredA: {dtype: f64, shape: [count]}
      restoredB: {dtype: f64, shape: [count]}
      link: {dtype: f64, shape: [rank * rank]}

    steps:
      # The first turn is a's, and the second is b's under a's names.
      - repeat: 2
        steps:
          - {launch: "resize(a, count, w, padded)", threads: [padded]}
          - repeat: axes - 1
            index: axis
            steps:
              - launch: gramParts(w, ranksA, parts, axis, side ** (axes - axis - 1))
                grid: [ceil(side ** (axes - axis - 1) / 1024)]
                block: [32]
              - launch: gramSum(parts, ranksA, gram, axis, side ** (axes - axis - 1))
                threads: [most, most]
              - op: energy, vectors = eigh(gram)
              - launch: >-
                  truncate(energy, vectors, ranksA, coresA, axis, side ** (axes - axis - 1),
                  tolerance ** 2 / (axes - 1))
                grid: [1]
                block: [1]
              - launch: project(w, next, ranksA, coresA, axis, side ** (axes - axis - 1), 0)
                threads: [side ** (axes - axis - 1)]
              - swap: [w, next]
          - {launch: "finish(w, ranksA, coresA, storedA, axes)", grid: [1], block: [1]}

          # Decompress, only to measure the error.
          - repeat: axes - 1
            index: back
            steps:
              - launch: project(w, next, ranksA, coresA, axes - 2 - back, side ** (back + 1), 1)
                threads: [side ** (back + 1)]
              - swap: [w, next]
          - {launch: "resize(w, padded, restoredA, count)", threads: [count]}

          - swap: [a, b]
          - swap: [coresA, coresB]
          - swap: [ranksA, ranksB]
          - swap: [storedA, storedB]
          - swap: [restoredA, restoredB]

      - {launch: "addRanks(ranksA, ranksB, ranksSum, storedSum, axes)", grid: [1], block: [1]}
      - launch: addCores(coresA, ranksA, coresB, ranksB, coresSum, ranksSum, alpha, beta)
        grid: [axes]
        block: [64]
      - {launch: "dot(coresA, ranksA, coresB, ranksB, link, gram, axes)", grid: [1], block: [64]}

    outputs:
      - {buffer: coresA, file: a-cores.npy, rows: "storedA[0]"}
      - {buffer: ranksA, file: a-ranks.npy}
      - {buffer: coresB, file: b-cores.npy, rows: "storedB[0]"}
      - {buffer: ranksB, file: b-ranks.npy}
      - {buffer: coresSum, file: sum-cores.npy, rows: "storedSum[0]"}
      - {buffer: ranksSum, file: sum-ranks.npy}

    results:
      # Bytes of doubles, over those of the cores and ranks.
      - {name: ratioA, value: "8 * count / (8 * storedA[0] + 4 * (axes + 1))"}
      - {name: errorA, value: "sqrt(sum((restoredA - a) ** 2) / max(sum(a ** 2), 1e-300))"}
      - {name: ratioB, value: "8 * count / (8 * storedB[0] + 4 * (axes + 1))"}
      - {name: errorB, value: "sqrt(sum((restoredB - b) ** 2) / max(sum(b ** 2), 1e-300))"}
      - {name: dot, value: "link[0]"}

    checks:
      - name: a and b are equally long
        expect: len(b) == count
      - name: the padded array has under 2^31 elements
        expect: padded < 2 ** 31
      - name: the tolerance is at least 1e-6, since W Wᵀ squares the rounding
        expect: tolerance >= 1e-6
      - name: a is within the tolerance. If not, raise `rank`
        expect: sum((restoredA - a) ** 2) <= tolerance ** 2 * sum(a ** 2)
      - name: b is within the tolerance. If not, raise `rank`
        expect: sum((restoredB - b) ** 2) <= tolerance ** 2 * sum(b ** 2)
