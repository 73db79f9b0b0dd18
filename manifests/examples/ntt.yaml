# The number-theoretic transform over BabyBear, the field of 15 × 2^27 + 1 elements. Each column of a
# table holds a polynomial's coefficients, and comes out as its values at 1, w, w², ..., where w is
# the root of unity that Plonky3 uses. With inverse=1, values go in and coefficients come out.
#
#   vgpu run manifests/examples/ntt.yaml
#   vgpu run manifests/examples/ntt.yaml --input table=mine.npy    # u32 [a power of 2, columns]
#   vgpu run manifests/examples/ntt.yaml --set blowup=4            # a low-degree extension
#
# Threads lie along a row, so a table of fewer than 8 columns leaves some idle.
apiVersion: vgpu.spacewink.io/v1alpha1
kind: VGPUJob
metadata:
  name: ntt
spec:
  gpus: 1
  program:
    params:
      sampleRows: 65536
      sampleColumns: 64
      inverse: 0
      blowup: 1         # the table is padded with zeros to this many times its rows
    derived:
      rows: shape(table, 0)
      columns: shape(table, 1)
      size: rows * blowup
      bits: round(log2(size))
      first: (bits - 2) % 3 + 2    # layers in the first pass

    source: |
      // ---- The BabyBear field

      using u32 = unsigned;
      using u64 = unsigned long long;
      constexpr u32 P = 2013265921;

      // From below 2P to below P. If x is already there, x - P wraps and loses.
      __device__ u32 reduce(u32 x) { return min(x, x - P); }
      __device__ u32 add(u32 a, u32 b) { return reduce(a + b); }
      __device__ u32 sub(u32 a, u32 b) { return min(a - b, a - b + P); }

      // Barrett's method: the quotient's estimate is short by at most 1.
      __device__ u32 mul(u32 a, u32 b) {
          u64 product = (u64)a * b;
          return reduce((u32)product - __umulhi(product >> 30, (1ull << 62) / P) * P);
      }

      __device__ u32 power(u32 base, u32 exponent) {
          u32 result = 1;
          for (; exponent; exponent /= 2, base = mul(base, base))
              if (exponent % 2) result = mul(result, base);
          return result;
      }

      // ---- The transform

      // Shoup's method: a factor that is used often keeps its own quotient, for a cheaper product.
      struct Root { u32 value, quotient; };
      __device__ u32 mul(u32 a, Root w) { return reduce(a * w.value - __umulhi(a, w.quotient) * P); }

      // Half the powers of a root of unity of order `size`, or of its inverse. 31 generates the field.
      __global__ void tabulate(Root *roots, int size, int inverse) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i >= size / 2) return;
          u32 value = power(31, (P - 1) / size * (inverse ? size - i : i));
          roots[i] = {value, (u32)(((u64)value << 32) / P)};
      }

      // The transform works in place, with a thread for each column of a few rows. The rows go along
      // the grid's x, which may be the longest.
      __device__ int rowGroup() { return blockIdx.x * blockDim.y + threadIdx.y; }
      __device__ int columnIndex() { return blockIdx.y * blockDim.x + threadIdx.x; }

      // Cooley and Tukey's butterflies, in registers. v holds element `low` of 2^LAYERS transforms of
      // length 2^done, and these are joined into one.
      template <int LAYERS, bool FIRST>
      __device__ void butterflies(u32 *v, const Root *roots, int bits, int done, int low) {
          #pragma unroll
          for (int layer = 0; layer < LAYERS; layer++) {
              int half = 1 << layer;
              #pragma unroll
              for (int k = 0; k < 1 << LAYERS; k++) {
                  if (k & half) continue;
                  Root w = roots[(low + (k % half << done)) << (bits - 1 - done - layer)];
                  u32 a = v[k], b = FIRST && k % half == 0 ? v[k + half] : mul(v[k + half], w);
                  v[k] = add(a, b), v[k + half] = sub(a, b);
              }
          }
      }

      // Puts the rows in bit-reversed order as it goes, with zeros after the `given` ones.
      template <int LAYERS>
      __device__ void shuffle(const u32 *in, u32 *out, const Root *roots, int bits, int given,
                              int columns) {
          int group = rowGroup(), groups = 1 << (bits - LAYERS), column = columnIndex();
          if (group >= groups || column >= columns) return;
          int top = __brev(group) >> (32 - bits);
          u32 v[1 << LAYERS];
          #pragma unroll
          for (int k = 0; k < 1 << LAYERS; k++) {
              int row = group + groups * (__brev(k) >> (32 - LAYERS));
              v[k] = row < given ? in[row * columns + column] : 0;
          }
          butterflies<LAYERS, true>(v, roots, bits, 0, 0);
          for (int k = 0; k < 1 << LAYERS; k++) out[(top + k) * columns + column] = v[k];
      }

      // The first pass leaves a multiple of three layers to do.
      __global__ void firstPass(const u32 *in, u32 *out, const Root *roots, int bits, int given,
                                int columns, int layers) {
          if (layers == 1) shuffle<1>(in, out, roots, bits, given, columns);
          if (layers == 2) shuffle<2>(in, out, roots, bits, given, columns);
          if (layers == 3) shuffle<3>(in, out, roots, bits, given, columns);
          if (layers == 4) shuffle<4>(in, out, roots, bits, given, columns);
      }

      __global__ void nextPass(u32 *table, const Root *roots, int bits, int columns, int done) {
          int group = rowGroup(), low = group & ((1 << done) - 1), column = columnIndex();
          if (8 * group >= 1 << bits || column >= columns) return;
          u32 v[8], *top = table + (8 * (group - low) + low) * columns + column;
          for (int k = 0; k < 8; k++) v[k] = top[k * columns << done];
          butterflies<3, false>(v, roots, bits, done, low);
          for (int k = 0; k < 8; k++) top[k * columns << done] = v[k];
      }

      // ---- The inverse transform's last step

      __global__ void divide(u32 *table, int count, u32 size) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i < count) table[i] = mul(table[i], P - (P - 1) / size);
      }

    buffers:
      table: {dtype: u32, shape: [sampleRows, sampleColumns], formula: "power(i + 2, j + 1)"}
      roots: {dtype: u32, shape: [size / 2, 2]}
      result: {dtype: u32, shape: [size, columns]}

    steps:
      - launch: tabulate(roots, size, inverse)
        threads: [size / 2]
      - launch: firstPass(table, result, roots, bits, rows, columns, first)
        grid: [ceil(size / 2 ** first / 4), ceil(columns / 64)]
        block: [64, 4]
      - repeat: (bits - first) / 3
        index: pass
        steps:
          - launch: nextPass(result, roots, bits, columns, first + 3 * pass)
            grid: [ceil(size / 8 / 4), ceil(columns / 64)]
            block: [64, 4]
      - launch: divide(result, size * columns, size)
        threads: [size * columns * inverse]

    outputs:
      - {buffer: result, file: result.npy}

    checks:
      - name: the padded table's rows are a power of 2, from 2 to 2^27
        expect: size == 2 ** max(1, min(bits, 27))
      - name: it has under 2^31 elements
        expect: size * columns < 2 ** 31
      - name: every number is in the field
        expect: table < 2013265921
        before: true
