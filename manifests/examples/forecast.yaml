# Forecasts many series of load at once, by Holt-Winters with a damped trend and an additive season.
# Each series tries 64 sets of smoothing rates, and keeps the one with the least one-step error.
#
#   vgpu run manifests/examples/forecast.yaml --input load=cpu.csv --set season=24 --set horizon=48
#
# Rows are evenly spaced, from oldest to newest, with a column for each series, as in the sample at
# the end. An empty cell is a gap. Writes forecast.csv, with a row for each step ahead, and
# fits.csv, and names the series whose forecast passes `capacity`.
apiVersion: vgpu.spacewink.io/v1alpha1
kind: VGPUJob
metadata:
  name: forecast
spec:
  gpus: 1
  program:
    params:
      season: 7         # rows in one cycle, or 1 for none
      horizon: 14
      damping: 0.98     # how much of the trend is left after a step
      capacity: 90
    derived:
      steps: shape(history, 0)
      count: shape(history, 1)

    source: |
      constexpr int TRIALS = 64;

      // How much of each error goes to the level, the trend and the season.
      struct Rates { float level, trend, season; };

      __device__ Rates ratesOf(int trial) {
          float level = 0.05f + 0.25f * (trial % 4);
          return {level, level * 0.05f * (trial / 4 % 4), (1 - level) * 0.15f * (trial / 16)};
      }

      struct Model {
          float level = 0, trend = 0, squares = 0;
          int errors = 0;

          // Starts from the first cycle, then predicts each row and corrects itself by the error.
          __device__ Model(const float *series, float *cycle, int stride, int steps, int season,
                           float damping, Rates rates) {
              int known = 0;
              for (size_t t = 0; t < steps && (t < season || known == 0); t++)
                  if (!isnan(series[t * stride])) level += series[t * stride], known++;
              level /= known;
              for (size_t t = 0; t < season; t++)
                  cycle[t] = isnan(series[t * stride]) ? 0 : series[t * stride] - level;

              for (int t = season, phase = 0; t < steps; t++) {
                  float value = series[(size_t)t * stride];
                  trend *= damping;
                  level += trend;
                  float error = isnan(value) ? 0 : value - cycle[phase] - level;
                  level = fmaf(rates.level, error, level);
                  trend = fmaf(rates.trend, error, trend);
                  cycle[phase] = fmaf(rates.season, error, cycle[phase]);
                  squares = fmaf(error, error, squares);
                  errors += !isnan(value);
                  phase = phase + 1 == season ? 0 : phase + 1;
              }
          }
      };

      // A block takes a series, and a thread one set of rates.
      __global__ void attempt(const float *history, float *squares, int steps, int season, float damping) {
          float cycle[param::season];
          Model model(history + blockIdx.x, cycle, gridDim.x, steps, season, damping, ratesOf(threadIdx.x));
          squares[blockIdx.x * TRIALS + threadIdx.x] = model.squares;
      }

      __global__ void predict(const float *history, const float *squares, float *forecast,
                              Rates *rates, float *error, float *peak, int count, int steps,
                              int season, int horizon, float damping) {
          int s = blockIdx.x * blockDim.x + threadIdx.x;
          if (s >= count) return;

          int best = 0;
          for (int trial = 1; trial < TRIALS; trial++)
              if (squares[s * TRIALS + trial] < squares[s * TRIALS + best]) best = trial;
          float cycle[param::season], highest = -INFINITY;
          Model model(history + s, cycle, count, steps, season, damping, rates[s] = ratesOf(best));
          for (int ahead = 0; ahead < horizon; ahead++) {
              model.trend *= damping;
              model.level += model.trend;
              float value = model.level + cycle[(steps + ahead) % season];
              forecast[(size_t)ahead * count + s] = value;
              highest = fmaxf(highest, value);
          }
          error[s] = sqrtf(model.squares / model.errors);
          peak[s] = highest;
      }

    labels:
      series: []
      greeks: [alpha, beta, gamma]

    buffers:
      time: {dtype: i64, input: load, column: time|date|timestamp, time: us, increasing: true}
      history: {dtype: f32, input: load, except: [time|date|timestamp], labels: series, missing: nan, range: [-1e15, 1e15]}
      squares: {dtype: f32, shape: [count, 64]}
      forecast: {dtype: f32, shape: [horizon, count]}
      rates: {dtype: f32, shape: [count, 3]}
      error: {dtype: f32, shape: [count]}
      peak: {dtype: f32, shape: [count]}

    steps:
      - {launch: "attempt(history, squares, steps, season, damping)", grid: [count], block: [64]}
      - launch: predict(history, squares, forecast, rates, error, peak, count, steps, season, horizon, damping)
        threads: [count]
        block: [32]

    outputs:
      - file: forecast.csv
        columns:
          - {buffer: forecast, headers: series}
      - file: fits.csv
        columns:
          - {labels: series, header: series}
          - {buffer: rates, headers: greeks}
          - {buffer: error, header: rms error}
          - {buffer: peak}

    results:
      - {name: overCapacity, where: peak > capacity, labels: series}

    checks:
      - {name: the season is from 1 to 2016 rows, expect: (season >= 1) * (season <= 2016) == 1}
      - {name: the history has two seasons, expect: steps >= 2 * season}
      - {name: the damping is from 0 to 1, expect: damping * (1 - damping) >= 0}
      - {name: every series has a value after its first season, expect: error >= 0}

    inputs:
      load:
        text: |
          date,gateway,orders,search,batch
          2026-03-02,50.6,52.1,66.2,26.4
          2026-03-03,54.2,56.6,69.7,22.8
          2026-03-04,56.2,56.9,72.6,21.3
          2026-03-05,53.2,57.5,72.0,25.1
          2026-03-06,47.5,51.7,61.5,31.2
          2026-03-07,29.6,38.9,39.5,56.2
          2026-03-08,28.3,38.3,35.4,62.5
          2026-03-09,50.0,59.5,66.9,26.3
          2026-03-10,53.5,60.8,69.4,22.3
          2026-03-11,53.0,61.8,72.0,20.6
          2026-03-12,52.8,63.3,66.6,25.8
          2026-03-13,46.0,60.3,62.3,31.1
          2026-03-14,28.9,45.7,39.4,57.0
          2026-03-15,26.5,47.1,33.4,60.5
          2026-03-16,49.8,62.7,64.7,24.7
          2026-03-17,51.0,66.6,67.0,24.0
          2026-03-18,54.8,70.2,68.7,20.0
          2026-03-19,52.3,69.4,,24.5
          2026-03-20,46.8,66.2,58.1,31.0
          2026-03-21,30.8,51.6,35.1,58.4
          2026-03-22,28.3,52.9,30.9,60.3
          2026-03-23,50.7,72.4,64.7,26.0
          2026-03-24,55.3,74.9,66.5,22.3
          2026-03-25,54.0,75.2,70.0,22.2
          2026-03-26,51.6,74.4,63.7,24.2
          2026-03-27,48.6,73.1,57.8,32.2
          2026-03-28,27.8,60.3,33.6,59.2
          2026-03-29,27.8,58.2,31.1,59.8
          2026-03-30,52.7,78.4,63.3,26.4
          2026-03-31,52.6,81.1,65.7,25.2
          2026-04-01,54.1,82.7,66.1,21.1
          2026-04-02,51.7,83.1,63.8,25.8
          2026-04-03,46.8,78.1,54.2,33.1
          2026-04-04,32.6,65.5,34.2,58.6
          2026-04-05,27.3,66.0,28.4,60.3
