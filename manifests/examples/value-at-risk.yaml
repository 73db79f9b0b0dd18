# Value at risk and expected shortfall of each book and of the firm, by Monte Carlo over a million
# correlated scenarios. A scenario depends on its number and the seed alone, so the result is the
# same on any number of shards.
#
#   vgpu run manifests/examples/value-at-risk.yaml --input prices=closes.csv \
#     --input positions=positions.csv --input limits=limits.csv --set horizon=10
#
# Log returns are taken as normal, with a mean of 0 and the covariance of the price history, which
# runs from oldest to newest. The made-up samples at the end show the columns. A short position
# has a negative value. Writes risk.csv, and names the books whose value at risk passes their limit.
# For more shards, give --shards or raise `shards`. On a cluster they need `outputs`, with a claim
# that all their nodes can mount.
apiVersion: vgpu.spacewink.io/v1alpha1
kind: VGPUJob
metadata:
  name: value-at-risk
spec:
  gpus: 1
  shards: 1
  program:
    params:
      scenarios: 1000000
      confidence: 0.99
      horizon: 1        # in rows of the price history
      seed: 1
    derived:
      days: shape(price, 0) - 1
      assets: shape(price, 1)
      padded: 8 * ceil(assets / 8)
      books: len(limit)
      tail: max(1, round(scenarios * (1 - confidence)))
      batches: ceil(scenarios / 256)
      chunks: min(batches, 64)

    source: |
      // Losses lie as [batch][column][scenario of the batch], with a column for each book and then
      // one for the firm. A block simulates a batch, and a shard takes whole batches.
      constexpr int BATCH = 256, COLUMNS = param::books + 1, PADDED = param::padded, TILE = 8;

      // Log returns, less their mean. A thread takes an asset.
      __global__ void centre(const double *price, double *returns, int days, int assets) {
          int a = blockIdx.x * blockDim.x + threadIdx.x;
          if (a >= assets) return;
          double mean = log(price[days * assets + a] / price[a]) / days;
          for (int t = 0; t < days; t++)
              returns[t * assets + a] = log(price[(t + 1) * assets + a] / price[t * assets + a]) - mean;
      }

      __global__ void covary(const double *returns, double *matrix, int days, int assets, double horizon) {
          int a = blockIdx.x * blockDim.x + threadIdx.x, b = blockIdx.y * blockDim.y + threadIdx.y;
          if (a >= assets || b >= assets) return;
          double sum = 0;
          for (int t = 0; t < days; t++) sum += returns[t * assets + a] * returns[t * assets + b];
          matrix[b * assets + a] = sum * horizon / (days - 1);
      }

      // Cholesky's factor, in one block: loading[k][a] is asset a's move for a unit of factor k.
      // An asset that earlier ones explain, as in a short history, adds no factor.
      __global__ void factorise(double *matrix, float *loading, int assets) {
          for (int k = 0; k < assets; k++) {
              double variance = matrix[k * assets + k];
              __syncthreads();
              for (int a = k + threadIdx.x; a < assets; a += blockDim.x)
                  for (int j = 0; j < k; j++)
                      matrix[k * assets + a] -= matrix[j * assets + k] * matrix[j * assets + a];
              __syncthreads();
              double rest = matrix[k * assets + k];
              __syncthreads();
              for (int a = k + threadIdx.x; a < assets; a += blockDim.x) {
                  matrix[k * assets + a] *= rest > 1e-10 * variance ? 1 / sqrt(rest) : 0;
                  loading[k * PADDED + a] = matrix[k * assets + a];
              }
              __syncthreads();
          }
      }

      // What each column loses as each asset rises.
      __global__ void net(const int *book, const int *asset, const double *value, float *exposure,
                          int positions, int books) {
          int a = blockIdx.x * blockDim.x + threadIdx.x, b = blockIdx.y;
          if (a >= PADDED) return;
          double sum = 0;
          for (int p = 0; p < positions; p++)
              if ((book[p] == b || b == books) && asset[p] == a) sum -= value[p];
          exposure[b * PADDED + a] = sum;
      }

      // Philox 4x32-10: four random words for each counter.
      __device__ uint4 philox(uint4 c, uint2 key) {
          #pragma unroll
          for (int round = 0; round < 10; round++) {
              c = {__umulhi(0xCD9E8D57, c.z) ^ c.y ^ key.x, 0xCD9E8D57 * c.z,
                   __umulhi(0xD2511F53, c.x) ^ c.w ^ key.y, 0xD2511F53 * c.x};
              key = {key.x + 0x9E3779B9, key.y + 0xBB67AE85};
          }
          return c;
      }

      // Box and Muller's two normal numbers.
      __device__ void normals(unsigned a, unsigned b, float *out) {
          float radius = sqrtf(-2 * logf(((int)(a >> 1) + 0.5f) * 0x1p-31f)), sine, cosine;
          sincospif((int)b * 0x1p-31f, &sine, &cosine);
          out[0] = radius * cosine;
          out[1] = radius * sine;
      }

      // A thread takes a scenario, and moves a tile of assets at a time to keep them in registers.
      __global__ void simulate(const float *loading, const float *exposure, float *loss,
                               unsigned firstBatch, unsigned scenarios, unsigned seed) {
          unsigned scenario = (firstBatch + blockIdx.x) * BATCH + threadIdx.x;
          float factor[PADDED], lost[COLUMNS] = {};
          for (int k = 0; k < PADDED; k += 4) {
              uint4 bits = philox({scenario, (unsigned)k / 4, 0, 0}, {seed, 0});
              normals(bits.x, bits.y, factor + k);
              normals(bits.z, bits.w, factor + k + 2);
          }
          for (int tile = 0; tile < PADDED; tile += TILE) {
              float move[TILE] = {};
              for (int k = 0; k < tile + TILE; k++) {
                  const float *row = loading + k * PADDED + tile;
                  for (int j = 0; j < TILE; j++) move[j] = fmaf(row[j], factor[k], move[j]);
              }
              for (int j = 0; j < TILE; j++) move[j] = expf(move[j]) - 1;
              for (int b = 0; b < COLUMNS; b++)
                  for (int j = 0; j < TILE; j++) lost[b] = fmaf(exposure[b * PADDED + tile + j], move[j], lost[b]);
          }
          float *batch = loss + (size_t)blockIdx.x * COLUMNS * BATCH;
          for (int b = 0; b < COLUMNS; b++) batch[b * BATCH + threadIdx.x] = scenario < scenarios ? lost[b] : -INFINITY;
      }

      // A loss as an integer of the same order, and back.
      __device__ unsigned keyOf(float loss) {
          int bits = __float_as_int(loss);
          return bits ^ (bits >> 31 | 0x80000000);
      }
      __device__ float lossOf(unsigned key) { return __int_as_float(key ^ (~(int)key >> 31 | 0x80000000)); }

      // The value at risk is the `tail`th greatest loss. With no sort, its key is found a byte at
      // a time: count the next byte of the keys that start as it does, and walk down the counts.
      struct Search { unsigned key; int above; };

      __global__ void tally(const float *loss, const Search *search, int *counts, int batches, int shift) {
          __shared__ int local[256];
          local[threadIdx.x] = 0;
          __syncthreads();
          int b = blockIdx.x;
          unsigned known = ~0xffu << shift, start = search[b].key;
          for (size_t batch = blockIdx.y; batch < batches; batch += gridDim.y) {
              unsigned key = keyOf(loss[(batch * COLUMNS + b) * BATCH + threadIdx.x]);
              if (((key ^ start) & known) == 0) atomicAdd(&local[key >> shift & 255], 1);
              __syncthreads();
          }
          if (local[threadIdx.x]) atomicAdd(&counts[b * 256 + threadIdx.x], local[threadIdx.x]);
      }

      __global__ void narrow(Search *search, int *counts, int tail, int shift) {
          Search found = shift == 24 ? Search{} : search[blockIdx.x];
          int *count = counts + blockIdx.x * 256, byte = 255;
          while (found.above + count[byte] < tail) found.above += count[byte--];
          search[blockIdx.x] = {found.key | (unsigned)byte << shift, found.above};
          for (int i = 0; i < 256; i++) count[i] = 0;
      }

      // What the losses pass the value at risk by, added in a fixed order. A warp takes a chunk.
      __global__ void exceed(const float *loss, const Search *search, double *excess, int batches) {
          int b = blockIdx.x;
          float threshold = lossOf(search[b].key);
          double sum = 0;
          for (size_t batch = blockIdx.y; batch < batches; batch += gridDim.y)
              for (int i = 0; i < BATCH; i += 32)
                  sum += fmaxf(loss[(batch * COLUMNS + b) * BATCH + i + threadIdx.x] - threshold, 0);
          for (int step = 16; step; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
          if (threadIdx.x == 0) excess[b * gridDim.y + blockIdx.y] = sum;
      }

      __global__ void conclude(const Search *search, const double *excess, double *risk,
                               double *shortfall, double *firm, int books, int chunks, int tail) {
          int b = blockIdx.x;
          double atRisk = lossOf(search[b].key), sum = 0;
          for (int chunk = 0; chunk < chunks; chunk++) sum += excess[b * chunks + chunk];
          (b < books ? risk[b] : firm[0]) = atRisk;
          (b < books ? shortfall[b] : firm[1]) = atRisk + sum / tail;
      }

    labels:
      symbols: []
      names: []

    buffers:
      date: {dtype: i64, input: prices, column: date|time, time: us, increasing: true}
      price: {dtype: f64, input: prices, except: [date|time], labels: symbols, range: [1e-12, 1e12]}
      limited: {dtype: i32, input: limits, column: book, labels: names, unique: true}
      limit: {dtype: f64, input: limits, column: limit, range: [0, 1e18]}
      book: {dtype: i32, input: positions, column: book, labels: names, known: true}
      asset: {dtype: i32, input: positions, column: symbol|ticker, labels: symbols, known: true}
      value: {dtype: f64, input: positions, column: value, range: [-1e18, 1e18]}
      returns: {dtype: f64, shape: [days, assets]}
      matrix: {dtype: f64, shape: [assets, assets]}
      loading: {dtype: f32, shape: [padded, padded]}
      exposure: {dtype: f32, shape: [books + 1, padded]}
      part: {dtype: f32, shape: [shardSize(batches), books + 1, 256]}
      loss: {dtype: f32, shape: [batches, books + 1, 256]}
      search: {dtype: u32, shape: [books + 1, 2]}
      counts: {dtype: i32, shape: [books + 1, 256]}
      excess: {dtype: f64, shape: [books + 1, chunks]}
      risk: {dtype: f64, shape: [books]}
      shortfall: {dtype: f64, shape: [books]}
      firm: {dtype: f64, shape: [2]}

    steps:
      - {launch: "centre(price, returns, days, assets)", threads: [assets], block: [32]}
      - {launch: "covary(returns, matrix, days, assets, horizon)", threads: [assets, assets]}
      - {launch: "factorise(matrix, loading, assets)", threads: [256]}
      - launch: net(book, asset, value, exposure, len(value), books)
        threads: [padded, books + 1]
        block: [32, 1]
      - launch: simulate(loading, exposure, part, shardStart(batches), scenarios, seed)
        threads: [256 * shardSize(batches)]
      - gather: [{from: part, to: loss}]
      - repeat: 4
        index: byte
        steps:
          - {launch: "tally(loss, search, counts, batches, 24 - 8 * byte)", grid: [books + 1, chunks], block: [256]}
          - {launch: "narrow(search, counts, tail, 24 - 8 * byte)", grid: [books + 1], block: [1]}
      - {launch: "exceed(loss, search, excess, batches)", grid: [books + 1, chunks], block: [32]}
      - {launch: "conclude(search, excess, risk, shortfall, firm, books, chunks, tail)", grid: [books + 1], block: [1]}

    outputs:
      - file: risk.csv
        columns:
          - {buffer: limited, header: book, labels: names}
          - {buffer: risk, header: value at risk}
          - {buffer: shortfall, header: expected shortfall}
          - {buffer: limit}

    results:
      - {name: firmValueAtRisk, value: "firm[0]"}
      - {name: firmExpectedShortfall, value: "firm[1]"}
      - {name: breaches, where: risk > limit, labels: names}

    checks:
      - {name: there are at least 3 rows of prices, expect: days >= 2}
      - {name: there are at most 1024 assets, expect: assets <= 1024}
      - {name: the confidence is between 0 and 1, expect: confidence * (1 - confidence) > 0}
      - {name: there are from 1 to 2 billion scenarios, expect: (scenarios >= 1) * (scenarios <= 2e9) == 1}
      - {name: the horizon is above 0, expect: horizon > 0}

    inputs:
      limits:
        text: |
          book,limit
          growth,150000
          hedged,60000
          commodities,40000
      positions:
        text: |
          book,symbol,value
          growth,ACME,2000000
          growth,BOLT,1500000
          hedged,ACME,1000000
          hedged,CRUX,-900000
          hedged,DYNE,400000
          commodities,ELM,1200000
          commodities,FERN,800000
      prices:
        text: |
          date,ACME,BOLT,CRUX,DYNE,ELM,FERN
          2026-03-02,100.00,41.50,73.00,120.00,28.00,55.00
          2026-03-03,99.87,41.57,73.16,119.70,28.01,55.18
          2026-03-04,100.85,42.34,73.04,118.58,28.21,55.46
          2026-03-05,102.70,43.66,74.93,118.05,27.99,54.32
          2026-03-06,100.78,43.21,74.56,118.82,27.67,53.85
          2026-03-09,100.95,42.39,74.04,119.22,28.14,53.76
          2026-03-10,101.50,42.21,73.82,119.49,28.48,53.44
          2026-03-11,99.45,40.97,71.72,120.40,27.99,53.22
          2026-03-12,98.16,40.20,70.71,120.90,28.59,54.51
          2026-03-13,99.04,40.73,71.61,121.61,28.87,55.17
          2026-03-16,97.63,41.34,71.75,122.42,29.07,55.05
          2026-03-17,98.83,42.09,71.84,121.51,29.08,54.75
          2026-03-18,99.76,41.45,71.10,121.83,28.65,54.29
          2026-03-19,99.87,40.94,70.23,121.64,28.56,54.16
          2026-03-20,99.43,40.51,70.03,122.10,28.16,53.95
          2026-03-23,98.70,40.30,70.45,121.80,27.39,53.17
          2026-03-24,100.25,40.97,71.16,121.94,27.31,52.36
          2026-03-25,99.15,41.08,70.12,122.37,26.77,51.29
          2026-03-26,98.02,41.00,70.04,122.72,26.39,51.01
          2026-03-27,98.26,41.50,70.39,123.17,26.46,50.98
          2026-03-30,97.57,41.73,70.07,122.09,26.69,52.63
          2026-03-31,97.08,40.93,70.08,122.77,26.52,52.42
          2026-04-01,97.86,41.50,71.33,122.82,26.49,52.63
          2026-04-02,99.12,41.84,71.86,122.79,26.56,53.33
          2026-04-03,98.25,41.13,70.72,122.49,26.27,51.85
          2026-04-06,97.86,40.77,70.55,123.09,26.27,51.97
          2026-04-07,97.20,40.60,70.12,123.26,26.54,52.63
          2026-04-08,98.57,40.85,71.03,122.94,26.50,52.98
          2026-04-09,99.76,41.79,71.61,122.33,26.93,54.40
          2026-04-10,101.13,42.34,73.29,121.29,27.54,55.37
          2026-04-13,102.74,43.15,74.10,120.72,28.51,55.66
