# A polynomial commitment with FRI, from the transform of ntt.yaml and the trees of merkle.yaml. It
# commits to the columns of a table of coefficients, and proves their values at a point of
# BabyBear's extension by X^4 = 11. verify_opening.py checks the proof, and describes its layout.
#
#   vgpu run manifests/examples/commitment.yaml
#   vgpu run manifests/examples/commitment.yaml --input table=mine.npy --input point=z.npy
#   python3 manifests/examples/verify_opening.py out/commitment/proof.bin
#
# The table is u32 [a power of 2, columns], and the point is u32 [4]. This is a building block that
# no one has audited, and it is not zero-knowledge.
apiVersion: vgpu.spacewink.io/v1alpha1
kind: VGPUJob
metadata:
  name: commitment
spec:
  gpus: 1
  program:
    params:
      sampleRows: 16384
      sampleColumns: 64
      queries: 50
    derived:
      rows: shape(table, 0)
      columns: shape(table, 1)
      folds: round(log2(rows))
      size: 4 * rows    # points in the domain
      bits: folds + 2
      first: (bits - 2) % 3 + 2
      chunks: ceil(rows / 128)
      # BLAKE2s personalisations: "leaf", "draw" and "pick".
      forLeaf: 0x6661656c
      forDraw: 0x77617264
      forPick: 0x6b636970
      # Lengths of the proof's parts, in words.
      statement: 16 + 4 * columns
      transcript: statement + 8 * folds + 4
      answer: columns + 8 * bits + 8 * folds * bits - 4 * folds * (folds - 1)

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

      // ---- BLAKE2s, as in RFC 7693

      struct Digest { u32 word[8]; };

      // The personalisations "leaf" and "node" keep a leaf from passing for a node.
      constexpr u32 LEAF = 0x6661656c, NODE = 0x65646f6e;

      __device__ u32 rotate(u32 x, int bits) { return x >> bits | x << (32 - bits); }

      __device__ void mix(u32 &a, u32 &b, u32 &c, u32 &d, u32 x, u32 y) {
          a += b + x, d = rotate(d ^ a, 16), c += d, b = rotate(b ^ c, 12);
          a += b + y, d = rotate(d ^ a, 8), c += d, b = rotate(b ^ c, 7);
      }

      // The hash of `count` little-endian words, at least one.
      __device__ __forceinline__ Digest blake2s(const u32 *words, int count, u32 person) {
          const u32 iv[8] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                             0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
          // Each round's order of the message words, a digit for each.
          const u64 sigma[10] = {0x0123456789abcdef, 0xea489fd61c02b753, 0xb8c052fdae367194,
                                 0x7931dcbe265a40f8, 0x905724afe1bc683d, 0x2c6a0b834d75fe19,
                                 0xc51fed4a0763928b, 0xdb7ec13950f4862a, 0x6fe9b308c2d714a5,
                                 0xa2847615fb9e3cd0};
          Digest h = {iv[0] ^ 0x01010020, iv[1], iv[2], iv[3], iv[4], iv[5], iv[6] ^ person, iv[7]};
          for (int start = 0; start < count; start += 16) {
              u32 m[16], v[16];
              #pragma unroll
              for (int i = 0; i < 16; i++) {
                  m[i] = start + i < count ? words[start + i] : 0;
                  v[i] = i < 8 ? h.word[i] : iv[i - 8];
              }
              v[12] ^= 4 * min(start + 16, count);
              if (start + 16 >= count) v[14] = ~v[14];
              #pragma unroll
              for (int round = 0; round < 10; round++) {
                  auto word = [&](int i) { return m[sigma[round] >> (60 - 4 * i) & 15]; };
                  #pragma unroll
                  for (int i = 0; i < 8; i++) {
                      int slant = i / 4;    // four columns, then four diagonals
                      mix(v[i % 4], v[4 + (i + slant) % 4], v[8 + (i + 2 * slant) % 4],
                          v[12 + (i + 3 * slant) % 4], word(2 * i), word(2 * i + 1));
                  }
              }
              #pragma unroll
              for (int i = 0; i < 8; i++) h.word[i] ^= v[i] ^ v[i + 8];
          }
          return h;
      }

      // ---- The trees
      //
      // One of n leaves is a heap that starts at digest 2n of the forest: its root is node 1, and
      // node i has the children 2i and 2i + 1.

      // Hashes the leaves of a tree, and also the messages of the proof.
      __global__ void hashRows(const u32 *data, int start, int words, u32 person, Digest *digests,
                               int first, int count) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i < count) digests[first + i] = blake2s(data + start + i * words, words, person);
      }

      __global__ void hashLevel(Digest *forest, int leaves, int count) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          Digest *heap = forest + 2 * leaves;
          if (i < count) heap[count + i] = blake2s((u32 *)&heap[2 * (count + i)], 16, NODE);
      }

      // ---- The extension field

      struct Ext { u32 c[4]; };

      __device__ Ext operator+(Ext a, Ext b) {
          return {add(a.c[0], b.c[0]), add(a.c[1], b.c[1]), add(a.c[2], b.c[2]), add(a.c[3], b.c[3])};
      }
      __device__ Ext operator-(Ext a, Ext b) {
          return {sub(a.c[0], b.c[0]), sub(a.c[1], b.c[1]), sub(a.c[2], b.c[2]), sub(a.c[3], b.c[3])};
      }
      __device__ Ext operator*(Ext a, u32 b) {
          return {mul(a.c[0], b), mul(a.c[1], b), mul(a.c[2], b), mul(a.c[3], b)};
      }
      __device__ Ext operator*(Ext a, Ext b) {
          auto timesX = [](Ext e) { return Ext{mul(e.c[3], 11), e.c[0], e.c[1], e.c[2]}; };
          return timesX(timesX(timesX(a * b.c[3]) + a * b.c[2]) + a * b.c[1]) + a * b.c[0];
      }

      // Multiplying by two conjugates leaves an element of the base field, which Fermat inverts.
      __device__ Ext inverse(Ext a) {
          Ext first = {a.c[0], sub(0, a.c[1]), a.c[2], sub(0, a.c[3])}, even = a * first;
          Ext second = {even.c[0], 0, sub(0, even.c[2]), 0};
          return first * second * power((even * second).c[0], P - 2);
      }

      // The sum of weights[i] * numbers[i * stride]. The products' halves pile up unreduced.
      __device__ Ext dot(const Ext *weights, const u32 *numbers, int stride, int count) {
          u64 high[4] = {}, low[4] = {};
          for (int i = 0; i < count; i++)
              for (int k = 0; k < 4; k++) {
                  u64 product = (u64)weights[i].c[k] * numbers[i * stride];
                  high[k] += product >> 32, low[k] += (u32)product;
              }
          auto total = [&](int k) { return u32(((high[k] % P << 32) + low[k]) % P); };
          return {total(0), total(1), total(2), total(3)};
      }

      __global__ void raise(const Ext *base, Ext *powers, int count) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i >= count) return;
          Ext result = {1}, square = *base;
          for (int bit = 1; bit < count; bit *= 2, square = square * square)
              if (i & bit) result = result * square;
          powers[i] = result;
      }

      // ---- The opening

      __global__ void begin(u32 *proof, Digest *root, const Digest *forest, const Ext *point,
                            u32 rows, u32 columns, u32 size, u32 queries) {
          proof[0] = rows, proof[1] = columns, proof[2] = size, proof[3] = queries;
          *(Digest *)(proof + 4) = *root = forest[2 * size + 1];
          *(Ext *)(proof + 12) = *point;
      }

      // Each polynomial's value at the point: first in chunks of 128 terms, then by Horner's rule.
      __global__ void evaluate(const u32 *table, const Ext *powers, Ext *parts, int rows, int columns) {
          int column = blockIdx.x * blockDim.x + threadIdx.x, row = 128 * blockIdx.y;
          if (column >= columns) return;
          parts[blockIdx.y * columns + column] =
              dot(powers, table + row * columns + column, columns, min(rows, 128));
      }

      __global__ void claim(const Ext *parts, const Ext *powers, Ext *values, u32 *proof, int chunks,
                            int columns) {
          int column = blockIdx.x * blockDim.x + threadIdx.x;
          if (column >= columns) return;
          Ext value = {};
          for (int chunk = chunks - 1; chunk >= 0; chunk--)
              value = value * powers[128] + parts[chunk * columns + column];
          ((Ext *)(proof + 16))[column] = values[column] = value;
      }

      // Fiat and Shamir: the verifier's coins are the hash of the proof so far.
      __global__ void draw(const u64 *coins, u32 *challenge) {
          challenge[threadIdx.x] = coins[threadIdx.x] % P;
      }

      __global__ void combine(const Ext *values, const Ext *alpha, Ext *combined, int columns) {
          Ext sum = {};
          for (int column = 0; column < columns; column++) sum = sum + values[column] * alpha[column];
          *combined = sum;
      }

      // A layer of n values starts at element n of `layers`. The values at x and -x lie side by
      // side, and make one leaf.
      __device__ int place(int i, int n) { return n + (i < n / 2 ? 2 * i : 2 * i - n + 1); }

      // The sum of alpha^c (f_c(x) - f_c(z)) / (x - z) is a polynomial only if the claims are true.
      // The last factor raises its degree by one, so that FRI's bound on it is exact.
      __global__ void quotient(const u32 *extended, const Root *roots, const Ext *alpha,
                               const Ext *combined, const Ext *z, Ext *layers, int size, int columns) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i >= size) return;
          u32 x = i < size / 2 ? roots[i].value : P - roots[i - size / 2].value;
          Ext difference = dot(alpha, extended + i * columns, 1, columns) - *combined;
          layers[place(i, size)] = difference * inverse(Ext{x} - *z) * (Ext{1} + alpha[columns] * x);
      }

      __global__ void append(u32 *proof, int at, const u32 *from, int start) {
          proof[at + threadIdx.x] = from[start + threadIdx.x];
      }

      // From q(x) = even(x²) + x odd(x²) to 2 (even + beta odd), of half the degree.
      __global__ void fold(Ext *layers, const Root *roots, const Ext *beta, int size, int half) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i >= half) return;
          Ext a = layers[2 * (half + i)], b = layers[2 * (half + i) + 1];
          u32 overX = i == 0 ? 1 : P - roots[size / 2 - i * (size / 2 / half)].value;
          layers[place(i, half)] = a + b + (a - b) * overX * *beta;
      }

      // Appends a leaf and its path.
      __device__ void reveal(u32 *&out, const u32 *leaf, int words, const Digest *forest, int leaves,
                             int index) {
          for (int i = 0; i < words; i++) *out++ = leaf[i];
          for (int node = leaves + index; node > 1; node /= 2, out += 8)
              *(Digest *)out = forest[2 * leaves + (node ^ 1)];
      }

      // A query's place is picked by the hash of the last challenge and the query's number.
      __global__ void number(const u32 *challenge, u32 *messages, int queries) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i < 5 * queries) messages[i] = i % 5 < 4 ? challenge[i % 5] : i / 5;
      }

      __global__ void respond(u32 *proof, int transcript, int answer, const Digest *picks,
                              const u32 *extended, const Ext *layers, const Digest *forest, int size,
                              int columns) {
          int query = blockIdx.x, i = picks[query].word[0] % size;
          u32 *out = proof + transcript + query * answer;
          reveal(out, extended + i * columns, columns, forest, size, i);
          for (int half = size / 2; half >= 4; half /= 2)
              reveal(out, layers[2 * (half + i % half)].c, 8, forest, half, i % half);
      }

      // FRI ends at four values, which must be equal.
      __global__ void compare(const u32 *layers, int *unequal) {
          for (int i = 16; i < 28; i++) *unequal += layers[i] != layers[i + 4];
      }

    buffers:
      table: {dtype: u32, shape: [sampleRows, sampleColumns], formula: "power(i + 2, j + 1)"}
      point: {dtype: u32, values: [1, 2, 3, 4]}
      roots: {dtype: u32, shape: [size / 2, 2]}
      extended: {dtype: u32, shape: [size, columns]}
      forest: {dtype: u32, shape: [4 * size, 8]}
      layers: {dtype: u32, shape: [2 * size, 4]}
      powers: {dtype: u32, shape: [columns + 129, 4]}
      parts: {dtype: u32, shape: [chunks, columns, 4]}
      coins: {dtype: u64, shape: [4]}
      messages: {dtype: u32, shape: [queries, 5]}
      picks: {dtype: u32, shape: [queries, 8]}
      challenge: {dtype: u32, shape: [4]}
      combined: {dtype: u32, shape: [4]}
      unequal: {dtype: i32, shape: [1]}
      root: {dtype: u8, shape: [32]}
      values: {dtype: u32, shape: [columns, 4]}
      proof: {dtype: u32, shape: [transcript + queries * answer]}

    steps:
      # Commit: extend each polynomial to the domain, and hash the rows into a tree.
      - {launch: "tabulate(roots, size, 0)", threads: [size / 2]}
      - launch: firstPass(table, extended, roots, bits, rows, columns, first)
        grid: [ceil(size / 2 ** first / 4), ceil(columns / 64)]
        block: [64, 4]
      - repeat: (bits - first) / 3
        index: pass
        steps:
          - launch: nextPass(extended, roots, bits, columns, first + 3 * pass)
            grid: [ceil(size / 8 / 4), ceil(columns / 64)]
            block: [64, 4]
      - {launch: "hashRows(extended, 0, columns, forLeaf, forest, 3 * size, size)", threads: [size]}
      - repeat: bits
        index: level
        steps:
          - launch: hashLevel(forest, size, size / 2 ** (level + 1))
            threads: [size / 2 ** (level + 1)]

      # State the values at the point, and reduce them all to one quotient.
      - launch: begin(proof, root, forest, point, rows, columns, size, queries)
        grid: [1]
        block: [1]
      - {launch: "raise(point, powers, 129)", threads: [129]}
      - launch: evaluate(table, powers, parts, rows, columns)
        threads: [columns, chunks]
        block: [32, 1]
      - {launch: "claim(parts, powers, values, proof, chunks, columns)", threads: [columns]}
      - {launch: "hashRows(proof, 0, statement, forDraw, coins, 0, 1)", threads: [1]}
      - {launch: "draw(coins, challenge)", grid: [1], block: [4]}
      - {launch: "raise(challenge, powers, columns + 1)", threads: [columns + 1]}
      - {launch: "combine(values, powers, combined, columns)", grid: [1], block: [1]}
      - launch: quotient(extended, roots, powers, combined, point, layers, size, columns)
        threads: [size]

      # FRI: commit to a layer, draw a challenge and fold, until a constant is left.
      - repeat: folds
        index: layer
        steps:
          - launch: >-
              hashRows(layers, 4 * size / 2 ** layer, 8, forLeaf, forest, 3 * size / 2 ** (layer + 1),
              size / 2 ** (layer + 1))
            threads: [size / 2 ** (layer + 1)]
          - repeat: bits - layer - 1
            index: height
            steps:
              - launch: hashLevel(forest, size / 2 ** (layer + 1), size / 2 ** (layer + height + 2))
                threads: [size / 2 ** (layer + height + 2)]
          - launch: append(proof, statement + 8 * layer, forest, 8 * (size / 2 ** layer + 1))
            grid: [1]
            block: [8]
          - {launch: "hashRows(proof, 0, statement + 8 * layer + 8, forDraw, coins, 0, 1)", threads: [1]}
          - {launch: "draw(coins, challenge)", grid: [1], block: [4]}
          - launch: fold(layers, roots, challenge, size, size / 2 ** (layer + 1))
            threads: [size / 2 ** (layer + 1)]
      - {launch: "append(proof, transcript - 4, layers, 16)", grid: [1], block: [4]}
      - {launch: "compare(layers, unequal)", grid: [1], block: [1]}

      # Answer the queries.
      - {launch: "hashRows(proof, 0, transcript, forDraw, coins, 0, 1)", threads: [1]}
      - {launch: "draw(coins, challenge)", grid: [1], block: [4]}
      - {launch: "number(challenge, messages, queries)", threads: [5 * queries]}
      - {launch: "hashRows(messages, 0, 5, forPick, picks, 0, queries)", threads: [queries]}
      - launch: respond(proof, transcript, answer, picks, extended, layers, forest, size, columns)
        grid: [queries]
        block: [1]

    outputs:
      - {buffer: proof, file: proof.bin, format: raw}
      - {buffer: values, file: values.npy}

    results:
      - {name: commitment, hex: root}
      - {name: proofBytes, value: 4 * len(proof)}

    checks:
      - name: the table's rows are a power of 2, up to 2^22
        expect: rows == 2 ** min(folds, 22)
      - name: its extension has under 2^31 elements
        expect: size * columns < 2 ** 31
      - name: the point has four coordinates
        expect: len(point) == 4
      - name: every number is in the field
        expect: max(max(table), max(point)) < 2013265921
        before: true
      - name: the quotient is a polynomial, so the point is outside the domain
        expect: unequal == 0
