# The mean-variance efficient frontier, fully invested, with no short sales and a cap on each asset.
# Each point minimises variance / 2 - appetite * return, and the points are solved in parallel.
#
#   vgpu run manifests/examples/portfolio.yaml --input prices=closes.csv --set cap=0.1
#
# Prices run from oldest to newest, with a column for each asset, as in the sample at the end.
# Writes frontier.csv: a row for each point, from the least variance up, with its yearly return,
# volatility, Sharpe ratio and weights.
apiVersion: vgpu.spacewink.io/v1alpha1
kind: VGPUJob
metadata:
  name: portfolio
spec:
  gpus: 1
  program:
    params:
      points: 32
      boldest: 0.5      # the appetite of the last point
      cap: 0.4          # the greatest weight of one asset
      year: 252         # rows of prices in a year
      riskFree: 0       # the yearly rate, for the Sharpe ratio
      tolerance: 1e-10  # of the gain in moving weight between any two assets
    derived:
      days: shape(price, 0) - 1
      assets: shape(price, 1)

    source: |
      constexpr int MAX_MOVES = 1000000;

      // Simple returns less their mean, and that mean for a year. A thread takes an asset.
      __global__ void centre(const double *price, double *returns, double *mean, int days,
                             int assets, double year) {
          int a = blockIdx.x * blockDim.x + threadIdx.x;
          if (a >= assets) return;
          double sum = 0;
          for (int t = 0; t < days; t++)
              sum += returns[t * assets + a] = price[(t + 1) * assets + a] / price[t * assets + a] - 1;
          for (int t = 0; t < days; t++) returns[t * assets + a] -= sum / days;
          mean[a] = sum / days * year;
      }

      // A thread takes one asset against four others, so that each load is used four times.
      __global__ void covary(const double *returns, double *matrix, int days, int assets, double year) {
          int a = blockIdx.x * blockDim.x + threadIdx.x, b = 4 * blockIdx.y;
          if (a >= assets || a < b) return;
          double sum[4] = {};
          for (int t = 0; t < days; t++) {
              const double *day = returns + t * assets;
              for (int j = 0; j < 4; j++) sum[j] = fma(day[a], day[min(b + j, assets - 1)], sum[j]);
          }
          for (int j = 0; j < 4; j++)
              if (b + j <= a)
                  matrix[(b + j) * assets + a] = matrix[a * assets + b + j] = sum[j] * year / (days - 1);
      }

      struct Least {
          double value = INFINITY;
          int asset = 0;

          __device__ void offer(double other, int index) {
              if (other < value) value = other, asset = index;
          }
          // The least of the warp's, from the first lane that has it.
          __device__ void share() {
              double least = value;
              for (int step = 16; step; step /= 2) least = fmin(least, __shfl_xor_sync(~0u, least, step));
              asset = __shfl_sync(~0u, asset, __ffs(__ballot_sync(~0u, value == least)) - 1);
              value = least;
          }
      };

      __device__ double warpSum(double x) {
          for (int step = 16; step; step /= 2) x += __shfl_xor_sync(~0u, x, step);
          return x;
      }

      // A warp takes a point. It moves weight from the asset where the objective's slope is highest
      // to the one where it is lowest, as far as pays, until no such move is left.
      __global__ void optimise(const double *matrix, const double *mean, double *weights,
                               double *summary, double *gap, int assets, double boldest, double cap,
                               double riskFree, double tolerance) {
          __shared__ double weight[param::assets], slope[param::assets];
          int point = blockIdx.x, lane = threadIdx.x;
          double along = point / fmax(gridDim.x - 1.0, 1.0), appetite = boldest * along * along;

          auto start = [=](int a) { return fmin(cap, fmax(0.0, 1 - a * cap)); };
          for (int a = lane; a < assets; a += 32) {
              double sum = -appetite * mean[a];
              for (int b = 0; b < assets && start(b) > 0; b++) sum += matrix[b * assets + a] * start(b);
              weight[a] = start(a);
              slope[a] = sum;
          }

          double amount = 0, gain;
          int to = 0, from = 0;
          for (int move = 0; move < MAX_MOVES; move++) {
              Least buy, sell;
              for (int a = lane; a < assets; a += 32) {
                  double s = fma(amount, matrix[to * assets + a] - matrix[from * assets + a], slope[a]);
                  slope[a] = s;
                  buy.offer(weight[a] < cap ? s : INFINITY, a);
                  sell.offer(weight[a] > 0 ? -s : INFINITY, a);
              }
              buy.share();
              sell.share();
              gain = -sell.value - buy.value;
              if (gain <= tolerance) break;

              to = buy.asset, from = sell.asset;
              double curve = matrix[to * assets + to] + matrix[from * assets + from] - 2 * matrix[to * assets + from];
              double room = cap - weight[to], held = weight[from];
              amount = fmin(gain / fmax(curve, 1e-300), fmin(room, held));
              __syncthreads();
              if (lane == 0) weight[to] = cap - (room - amount), weight[from] = held - amount;
              __syncthreads();
          }

          double expected = 0, variance = 0;
          for (int a = lane; a < assets; a += 32) {
              weights[point * assets + a] = weight[a];
              expected += weight[a] * mean[a];
              variance += weight[a] * (slope[a] + appetite * mean[a]);
          }
          expected = warpSum(expected);
          double volatility = sqrt(fmax(warpSum(variance), 0.0));
          if (lane > 0) return;
          double *row = summary + 4 * point;
          row[0] = appetite, row[1] = expected, row[2] = volatility, row[3] = (expected - riskFree) / volatility;
          gap[point] = gain;
      }

    labels:
      symbols: []
      figures: [appetite, return, volatility, sharpe]

    buffers:
      date: {dtype: i64, input: prices, column: date|time, time: us, increasing: true}
      price: {dtype: f64, input: prices, except: [date|time], labels: symbols, range: [1e-12, 1e12]}
      returns: {dtype: f64, shape: [days, assets]}
      mean: {dtype: f64, shape: [assets]}
      matrix: {dtype: f64, shape: [assets, assets]}
      weights: {dtype: f64, shape: [points, assets]}
      summary: {dtype: f64, shape: [points, 4]}
      gap: {dtype: f64, shape: [points]}

    steps:
      - {launch: "centre(price, returns, mean, days, assets, year)", threads: [assets], block: [32]}
      - {launch: "covary(returns, matrix, days, assets, year)", threads: [assets, ceil(assets / 4)], block: [32, 1]}
      - launch: optimise(matrix, mean, weights, summary, gap, assets, boldest, cap, riskFree, tolerance)
        grid: [points]
        block: [32]

    outputs:
      - file: frontier.csv
        columns:
          - {buffer: summary, headers: figures}
          - {buffer: weights, headers: symbols}

    results:
      - {name: leastVolatility, value: "summary[0, 2]"}

    checks:
      - {name: there are at least 3 rows of prices, expect: days >= 2}
      - {name: there are at most 2048 assets, expect: assets <= 2048}
      - {name: the cap lets the weights add up to 1, expect: cap * assets >= 1}
      - {name: every point is optimal, expect: gap <= tolerance}

    inputs:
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
