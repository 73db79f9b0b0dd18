# Indicators, spreads and volatility at every tick of every symbol, and a small neural network's
# signal from them. SMA, EMA, RSI, MACD and the deviation are as TA-Lib defines them, and NaN until
# a symbol has enough ticks.
#
#   vgpu run manifests/examples/indicators.yaml --input ticks=mine.csv --input network=weights.csv
#
# The samples at the end show the columns. Symbols may be mixed, and each runs from oldest to
# newest. The network has a row for each hidden unit (ReLU): its weight for each feature, its bias,
# and its weight in the signal (a logistic). The sample's weights are not trained.
# Writes indicators.csv, by symbol and then time. Spread and volatility are in basis points.
apiVersion: vgpu.spacewink.io/v1alpha1
kind: VGPUJob
metadata:
  name: indicators
spec:
  gpus: 1
  program:
    params:
      window: 20        # ticks, for the SMA, the deviation and the volatility
      fast: 12          # the MACD's three periods; `slow` is also the EMA's
      slow: 26
      smooth: 9
      strength: 14      # the RSI's period
      signalBias: 0
    derived:
      rows: len(symbol)
      chunks: min(128, ceil(rows / 16384))

    source: |
      // A stable counting sort brings each symbol's ticks together.
      __global__ void tally(const int *symbol, int *counts, int rows, int symbols) {
          int *mine = counts + (size_t)blockIdx.x * symbols, span = (rows - 1) / gridDim.x + 1;
          for (int s = 0; s < symbols; s++) mine[s] = 0;
          int end = min(rows, (blockIdx.x + 1) * span);
          for (int row = blockIdx.x * span; row < end; row++) mine[symbol[row]]++;
      }

      __global__ void accumulate(int *counts, int *start, int chunks, int symbols) {
          int total = 0;
          for (int s = 0; s < symbols; s++) {
              start[s] = total;
              for (size_t chunk = 0; chunk < chunks; chunk++) {
                  int count = counts[chunk * symbols + s];
                  counts[chunk * symbols + s] = total;
                  total += count;
              }
          }
          start[symbols] = total;
      }

      struct alignas(8) Tick { long long time; double price; float spread; int row; };

      __global__ void group(const int *symbol, const long long *time, const double *last,
                            const double *bid, const double *ask, int *counts, Tick *ticks,
                            int rows, int symbols) {
          int *next = counts + (size_t)blockIdx.x * symbols, span = (rows - 1) / gridDim.x + 1;
          int end = min(rows, (blockIdx.x + 1) * span);
          for (int row = blockIdx.x * span; row < end; row++) {
              float spread = 2e4 * (ask[row] - bid[row]) / (ask[row] + bid[row]);
              ticks[next[symbol[row]]++] = {time[row], last[row], spread, row};
          }
      }

      // An exponential average that starts as the mean of its first `period` values.
      struct Average {
          int period;
          double rate, value = 0;

          // `seen` values came before this one.
          __device__ double add(double x, int seen) {
              if (seen >= period) return value = fma(value, 1 - rate, rate * x);
              if (seen >= 0) value += x / period;
              return seen == period - 1 ? value : NAN;
          }
      };

      // What depends on a symbol's whole past. Each symbol has a block of one thread.
      __global__ void recur(const Tick *ticks, const int *start, int *owner, long long *when,
                            double *price, float *spread, double *ema, float *macd, float *trigger,
                            float *rsi, bool *early, int fast, int slow, int smooth, int strength) {
          Average quick = {fast, 2.0 / (fast + 1)}, steady = {slow, 2.0 / (slow + 1)};
          Average line = {smooth, 2.0 / (smooth + 1)};
          Average rise = {strength, 1.0 / strength}, travel = rise;
          int first = start[blockIdx.x], end = start[blockIdx.x + 1];
          Tick before = ticks[first];
          for (int i = first; i < end; i++) {
              Tick tick = ticks[i];
              int seen = i - first;
              if (tick.time < before.time) early[tick.row] = true;
              owner[i] = blockIdx.x, when[i] = tick.time, price[i] = tick.price, spread[i] = tick.spread;

              double average = steady.add(tick.price, seen);
              double apart = quick.add(tick.price, seen - (slow - fast)) - average;
              ema[i] = average;
              macd[i] = seen < slow + smooth - 2 ? NAN : apart;
              trigger[i] = line.add(apart, seen - (slow - 1));

              double change = tick.price - before.price;
              double up = rise.add((change + fabs(change)) / 2, seen - 1), all = travel.add(fabs(change), seen - 1);
              rsi[i] = all == 0 ? 50 : 100 * up / all;
              before = tick;
          }
      }

      __global__ void logReturns(const double *price, float *returns, int rows) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i > 0 && i < rows) returns[i] = log1pf((price[i] - price[i - 1]) / price[i - 1]);
      }

      // What depends on the last `window` ticks. The sums are of distances from the newest value,
      // so that no digits cancel.
      __global__ void roll(const double *price, const float *returns, const int *owner,
                           const int *start, double *sma, float *deviation, float *volatility,
                           int rows, int window) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i >= rows) return;

          int seen = i - start[owner[i]];
          double sum = 0, squares = 0;
          float moves = 0, moveSquares = 0;
          if (i >= window - 1) {
              for (int back = 1; back < window; back++) {
                  double x = price[i - back] - price[i];
                  float move = returns[i - back] - returns[i];
                  sum += x, squares = fma(x, x, squares);
                  moves += move, moveSquares = fmaf(move, move, moveSquares);
              }
          }
          double mean = sum * (1.0 / window);
          sma[i] = seen < window - 1 ? NAN : price[i] + mean;
          deviation[i] = seen < window - 1 ? NAN : sqrtf((squares - sum * mean) * (1.0 / window));
          volatility[i] = seen < window ? NAN : 1e4f * sqrtf(fmaxf(moveSquares - moves * moves / window, 0) / window);
      }

      constexpr int FEATURES = 5;
      struct Unit { float weight[FEATURES], bias, out; };

      __global__ void infer(const Unit *units, const double *price, const double *sma,
                            const float *deviation, const float *macd, const float *trigger,
                            const float *rsi, const float *spread, const float *volatility,
                            float *signal, int rows, int hidden, float bias) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i >= rows) return;

          float feature[FEATURES] = {
              deviation[i] == 0 ? 0 : (float)(price[i] - sma[i]) / deviation[i],  // band
              1e4f * (macd[i] - trigger[i]) / (float)price[i],                     // momentum
              rsi[i] / 50 - 1,                                                     // strength
              spread[i],
              volatility[i],
          };
          float sum = bias;
          for (int h = 0; h < hidden; h++) {
              float x = units[h].bias;
              for (int f = 0; f < FEATURES; f++) x = fmaf(units[h].weight[f], feature[f], x);
              sum = fmaf(units[h].out, x < 0 ? 0 : x, sum);
          }
          signal[i] = 1 / (1 + expf(-sum));
      }

    labels:
      symbols: []

    buffers:
      time: {dtype: i64, input: ticks, column: time|timestamp, time: us}
      symbol: {dtype: i32, input: ticks, column: symbol|ticker, labels: symbols}
      last: {dtype: f64, input: ticks, column: price|last, range: [1e-12, 1e12]}
      bid: {dtype: f64, input: ticks, column: bid, range: [1e-12, 1e12]}
      ask: {dtype: f64, input: ticks, column: ask, range: [1e-12, 1e12]}
      units: {dtype: f32, input: network, columns: [band, momentum, strength, spread, volatility, bias, out]}
      counts: {dtype: i32, shape: [chunks, len(symbols)]}
      start: {dtype: i32, shape: [len(symbols) + 1]}
      grouped: {dtype: i64, shape: [rows, 3]}
      early: {dtype: u8, shape: [rows]}
      owner: {dtype: i32, shape: [rows]}
      when: {dtype: i64, shape: [rows]}
      price: {dtype: f64, shape: [rows]}
      returns: {dtype: f32, shape: [rows]}
      spread: {dtype: f32, shape: [rows]}
      sma: {dtype: f64, shape: [rows]}
      ema: {dtype: f64, shape: [rows]}
      deviation: {dtype: f32, shape: [rows]}
      macd: {dtype: f32, shape: [rows]}
      trigger: {dtype: f32, shape: [rows]}
      rsi: {dtype: f32, shape: [rows]}
      volatility: {dtype: f32, shape: [rows]}
      signal: {dtype: f32, shape: [rows]}

    steps:
      - {launch: "tally(symbol, counts, rows, len(symbols))", grid: [chunks], block: [1]}
      - {launch: "accumulate(counts, start, chunks, len(symbols))", grid: [1], block: [1]}
      - {launch: "group(symbol, time, last, bid, ask, counts, grouped, rows, len(symbols))", grid: [chunks], block: [1]}
      - launch: recur(grouped, start, owner, when, price, spread, ema, macd, trigger, rsi, early, fast, slow, smooth, strength)
        grid: [len(symbols)]
        block: [1]
      - {launch: "logReturns(price, returns, rows)", threads: [rows]}
      - {launch: "roll(price, returns, owner, start, sma, deviation, volatility, rows, window)", threads: [rows]}
      - launch: >-
          infer(units, price, sma, deviation, macd, trigger, rsi, spread, volatility, signal,
          rows, shape(units, 0), signalBias)
        threads: [rows]

    outputs:
      - file: indicators.csv
        columns:
          - {buffer: owner, header: symbol, labels: symbols}
          - {buffer: when, header: time, time: us}
          - {buffer: price}
          - {buffer: spread}
          - {buffer: sma}
          - {buffer: deviation}
          - {buffer: ema}
          - {buffer: macd}
          - {buffer: trigger, header: macd signal}
          - {buffer: rsi}
          - {buffer: volatility}
          - {buffer: signal}

    checks:
      - {name: every period is at least 2, expect: "min(min(window, fast), min(smooth, strength)) >= 2"}
      - {name: the fast period is the shorter, expect: fast < slow}
      - {name: no tick is older than its symbol's last, expect: early == 0, input: ticks}

    inputs:
      network:
        text: |
          band,momentum,strength,spread,volatility,bias,out
          -0.8,0,-0.6,0,0,-0.3,0.9
          0.8,0,0.6,0,0,-0.3,-0.9
          0,0.7,0.2,-0.1,0,0,0.6
          0,-0.7,-0.2,-0.1,0,0,-0.6
          0,0,0,0.2,0.1,-1,-0.4
      ticks:
        text: |
          time,symbol,bid,ask,price
          2026-03-02T14:30:03Z,ACME,99.99,100.00,100.00
          2026-03-02T14:30:06Z,BOLT,41.52,41.55,41.52
          2026-03-02T14:30:09Z,ACME,100.00,100.01,100.00
          2026-03-02T14:30:10Z,BOLT,41.54,41.57,41.57
          2026-03-02T14:30:13Z,ACME,99.98,100.01,99.98
          2026-03-02T14:30:16Z,BOLT,41.54,41.57,41.57
          2026-03-02T14:30:17Z,ACME,99.98,100.01,99.98
          2026-03-02T14:30:18Z,BOLT,41.54,41.55,41.55
          2026-03-02T14:30:20Z,ACME,99.97,100.00,100.00
          2026-03-02T14:30:23Z,BOLT,41.52,41.54,41.52
          2026-03-02T14:30:24Z,ACME,99.96,99.99,99.96
          2026-03-02T14:30:27Z,BOLT,41.53,41.56,41.53
          2026-03-02T14:30:29Z,ACME,99.98,100.01,99.98
          2026-03-02T14:30:32Z,BOLT,41.55,41.58,41.55
          2026-03-02T14:30:33Z,ACME,99.96,99.99,99.99
          2026-03-02T14:30:34Z,BOLT,41.55,41.58,41.55
          2026-03-02T14:30:37Z,ACME,99.96,99.97,99.96
          2026-03-02T14:30:39Z,BOLT,41.56,41.59,41.59
          2026-03-02T14:30:42Z,ACME,99.96,99.97,99.96
          2026-03-02T14:30:43Z,BOLT,41.57,41.58,41.58
          2026-03-02T14:30:45Z,ACME,99.97,99.99,99.97
          2026-03-02T14:30:46Z,BOLT,41.59,41.61,41.59
          2026-03-02T14:30:49Z,ACME,99.98,100.01,99.98
          2026-03-02T14:30:50Z,BOLT,41.59,41.61,41.61
          2026-03-02T14:30:52Z,ACME,99.97,99.98,99.97
          2026-03-02T14:30:55Z,BOLT,41.61,41.63,41.63
          2026-03-02T14:30:57Z,ACME,99.98,99.99,99.98
          2026-03-02T14:30:59Z,BOLT,41.61,41.64,41.61
          2026-03-02T14:31:02Z,ACME,100.00,100.01,100.01
          2026-03-02T14:31:04Z,BOLT,41.63,41.65,41.65
          2026-03-02T14:31:06Z,ACME,99.99,100.00,100.00
          2026-03-02T14:31:09Z,BOLT,41.64,41.66,41.66
          2026-03-02T14:31:10Z,ACME,99.99,100.02,99.99
          2026-03-02T14:31:12Z,BOLT,41.64,41.65,41.65
          2026-03-02T14:31:14Z,ACME,99.99,100.01,100.01
          2026-03-02T14:31:15Z,BOLT,41.64,41.67,41.67
          2026-03-02T14:31:16Z,ACME,100.00,100.03,100.03
          2026-03-02T14:31:17Z,BOLT,41.62,41.65,41.65
          2026-03-02T14:31:19Z,ACME,100.00,100.03,100.00
          2026-03-02T14:31:20Z,BOLT,41.64,41.66,41.66
          2026-03-02T14:31:22Z,ACME,100.01,100.03,100.03
          2026-03-02T14:31:25Z,BOLT,41.64,41.65,41.64
          2026-03-02T14:31:26Z,ACME,99.99,100.01,100.01
          2026-03-02T14:31:29Z,BOLT,41.65,41.68,41.68
          2026-03-02T14:31:32Z,ACME,99.98,100.01,99.98
          2026-03-02T14:31:35Z,BOLT,41.64,41.66,41.66
          2026-03-02T14:31:37Z,ACME,99.99,100.02,99.99
          2026-03-02T14:31:40Z,BOLT,41.62,41.64,41.62
          2026-03-02T14:31:43Z,ACME,99.99,100.00,99.99
          2026-03-02T14:31:44Z,BOLT,41.60,41.62,41.62
          2026-03-02T14:31:45Z,ACME,99.98,100.01,100.01
          2026-03-02T14:31:48Z,BOLT,41.58,41.59,41.59
          2026-03-02T14:31:50Z,ACME,100.00,100.03,100.00
          2026-03-02T14:31:53Z,BOLT,41.56,41.57,41.56
          2026-03-02T14:31:56Z,ACME,99.98,99.99,99.99
          2026-03-02T14:31:59Z,BOLT,41.56,41.59,41.59
          2026-03-02T14:32:00Z,ACME,99.99,100.00,99.99
          2026-03-02T14:32:02Z,BOLT,41.56,41.57,41.56
          2026-03-02T14:32:05Z,ACME,99.97,99.98,99.97
          2026-03-02T14:32:07Z,BOLT,41.58,41.61,41.58
          2026-03-02T14:32:09Z,ACME,99.99,100.00,100.00
          2026-03-02T14:32:11Z,BOLT,41.59,41.62,41.62
          2026-03-02T14:32:14Z,ACME,99.97,99.98,99.97
          2026-03-02T14:32:17Z,BOLT,41.59,41.60,41.59
          2026-03-02T14:32:20Z,ACME,99.99,100.00,100.00
          2026-03-02T14:32:22Z,BOLT,41.60,41.62,41.60
          2026-03-02T14:32:24Z,ACME,99.99,100.02,99.99
          2026-03-02T14:32:25Z,BOLT,41.58,41.60,41.58
          2026-03-02T14:32:26Z,ACME,99.98,99.99,99.98
          2026-03-02T14:32:28Z,BOLT,41.58,41.60,41.60
          2026-03-02T14:32:29Z,ACME,99.99,100.00,100.00
          2026-03-02T14:32:32Z,BOLT,41.56,41.58,41.58
          2026-03-02T14:32:33Z,ACME,99.99,100.01,100.01
          2026-03-02T14:32:34Z,BOLT,41.58,41.61,41.61
          2026-03-02T14:32:37Z,ACME,99.99,100.00,100.00
          2026-03-02T14:32:38Z,BOLT,41.59,41.60,41.59
