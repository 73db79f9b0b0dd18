# Far terms of a linear recurrence, in time that grows with log n, by Bostan and Mori's method.
# The recurrence is a(n) = c(1) a(n - 1) + ... + c(k) a(n - k), modulo any number up to 2^31.
#
#   vgpu run manifests/examples/recurrence.yaml
#   vgpu run manifests/examples/recurrence.yaml --input recurrence=mine.csv --input wanted=n.csv
#
# Row r of `recurrence` has c(r) and a(r - 1). The sample is Fibonacci's.
apiVersion: vgpu.spacewink.io/v1alpha1
kind: VGPUJob
metadata:
  name: recurrence
spec:
  gpus: 1
  program:
    params:
      modulus: 1000000007
      bits: 64          # of the largest n
    derived:
      order: len(coefficients)
      count: len(places)

    inputs:
      recurrence:
        text: |
          coefficient,start
          1,0
          1,1
      wanted:
        text: |
          n
          10
          1000
          1000000000000
          18446744073709551615

    source: |
      using u32 = unsigned;
      using u64 = unsigned long long;
      constexpr u32 M = param::modulus;

      __device__ u32 residue(long long x) { return (x % M + M) % M; }

      // Adds a product to a sum that stays below M * 2^32, so that only the total needs dividing.
      __device__ void accumulate(u64 &sum, u32 a, u32 b) {
          sum += (u64)a * b;
          u32 high = sum >> 32;
          sum = (u64)min(high, high - M) << 32 | (u32)sum;
      }

      // The terms are the series of P(x) / Q(x), where Q = 1 - c(1) x - ... - c(k) x^k.
      __global__ void denominator(const long long *coefficients, u32 *q, int order) {
          int j = blockIdx.x * blockDim.x + threadIdx.x;
          if (j <= order) q[j] = j == 0 ? 1 : (M - residue(coefficients[j - 1])) % M;
      }

      // Each wanted term gets its own P, in a column of p.
      __global__ void numerator(const long long *starts, const u32 *q, u32 *p, int count) {
          int term = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y;
          if (term >= count) return;
          u64 sum = 0;
          for (int i = 0; i <= j; i++) accumulate(sum, residue(starts[i]), q[j - i]);
          p[j * count + term] = sum % M;
      }

      // A coefficient of Q(-x).
      __device__ u32 mirrored(const u32 *q, int j, int order) {
          return j < 0 || j > order ? 0 : j % 2 ? M - q[j] : q[j];
      }

      // P(x) Q(-x) / Q(x) Q(-x) is the same series, and its denominator has only even powers. So
      // term n needs only the numerator's powers of n's parity, and is term n / 2 of what is left.
      __global__ void halve(const u32 *p, u32 *next, const u32 *q, const u64 *places, int bit,
                            int order, int count) {
          int term = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y;
          if (term >= count) return;
          bool odd = places[term] >> bit & 1;
          u64 sum = 0;
          for (int i = max(0, 2 * j - order); i < min(order, 2 * j + 2); i++) {
              u32 forEven = mirrored(q, 2 * j - i, order), forOdd = mirrored(q, 2 * j + 1 - i, order);
              accumulate(sum, p[i * count + term], odd ? forOdd : forEven);
          }
          next[j * count + term] = sum % M;
      }

      __global__ void square(const u32 *q, u32 *next, int order) {
          int j = blockIdx.x * blockDim.x + threadIdx.x;
          if (j > order) return;
          u64 sum = 0;
          for (int i = 0; i <= order; i++) accumulate(sum, q[i], mirrored(q, 2 * j - i, order));
          next[j] = sum % M;
      }

      // Term 0 is P(0), since Q(0) stays 1.
      __global__ void finish(const u32 *p, u32 *terms, int count) {
          int term = blockIdx.x * blockDim.x + threadIdx.x;
          if (term < count) terms[term] = p[term];
      }

    buffers:
      coefficients: {dtype: i64, input: recurrence, column: coefficient}
      starts: {dtype: i64, input: recurrence, column: start}
      places: {dtype: u64, input: wanted, column: "n"}
      p: {dtype: u32, shape: [order, count]}
      nextP: {dtype: u32, shape: [order, count]}
      q: {dtype: u32, shape: [order + 1]}
      nextQ: {dtype: u32, shape: [order + 1]}
      terms: {dtype: u32, shape: [count]}

    steps:
      - {launch: "denominator(coefficients, q, order)", threads: [order + 1]}
      - {launch: "numerator(starts, q, p, count)", threads: [count, order], block: [256, 1]}
      - repeat: bits
        index: bit
        steps:
          - launch: halve(p, nextP, q, places, bit, order, count)
            threads: [count, order]
            block: [256, 1]
          - {launch: "square(q, nextQ, order)", threads: [order + 1], block: [32]}
          - swap: [p, nextP]
          - swap: [q, nextQ]
      - {launch: "finish(p, terms, count)", threads: [count]}

    outputs:
      - file: terms.csv
        columns: [{buffer: places, header: "n"}, {buffer: terms, header: term}]

    checks:
      - name: the modulus is from 2 to 2^31
        expect: modulus == max(2, min(floor(modulus), 2 ** 31))
      - name: bits is at most 64
        expect: bits <= 64
      - name: the order times the number of terms is under 2^31
        expect: order * count < 2 ** 31
      - name: every n fits in `bits`
        expect: places < 2 ** bits
        before: true
