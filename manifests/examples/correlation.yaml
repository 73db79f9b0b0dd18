# The correlation of every pair of assets' log returns, over each run of `window` days.
#
#   vgpu run manifests/examples/correlation.yaml --input prices=closes.csv --set window=60
#
# Prices run from oldest to newest, with a column for each asset, as in the sample at the end.
# Writes rolling.npy, of shape [windows, assets, assets], and the last window as latest.csv and
# correlation.png. An asset whose price does not move in a window has NaN there.
apiVersion: vgpu.spacewink.io/v1alpha1
kind: VGPUJob
metadata:
  name: correlation
spec:
  gpus: 1
  program:
    params:
      window: 20
      pixels: 512       # the least along a side of the picture
    derived:
      days: shape(price, 0) - 1
      assets: shape(price, 1)
      windows: max(1, days - window + 1)
      zoom: ceil(pixels / assets)

    source: |
      __global__ void logReturns(const double *price, double *returns, int count, int assets) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i < count) returns[i] = log(price[i + assets] / price[i]);
      }

      // For each window and asset: the mean, and 1 over the root of the summed squares about it.
      __global__ void moments(const double *returns, double *mean, double *scale, int count,
                              int assets, int window) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i >= count) return;
          double sum = 0, squares = 0;
          for (int t = 0; t < window; t++) {
              double x = returns[i + t * assets] - returns[i];
              sum += x;
              squares = fma(x, x, squares);
          }
          squares -= sum * sum / window;
          mean[i] = returns[i] + sum / window;
          scale[i] = squares > 0 ? 1 / sqrt(squares) : NAN;
      }

      constexpr int OTHERS = 32, SPAN = 256;

      // A thread takes one asset against some others, through a span of windows. Each day one
      // product enters a pair's sum, and one leaves.
      __global__ void correlate(const double *returns, const double *mean, const double *scale,
                                float *rolling, int windows, int assets, int window) {
          int a = blockIdx.x * blockDim.x + threadIdx.x, b = blockIdx.y * OTHERS;
          if (a >= assets) return;
          int others = min(OTHERS, assets - b), start = blockIdx.z * SPAN, end = min(windows, start + SPAN);

          double sums[OTHERS] = {};
          for (int t = start; t < start + window - 1; t++) {
              const double *day = returns + t * assets;
              for (int j = 0; j < others; j++) sums[j] = fma(day[a], day[b + j], sums[j]);
          }
          for (int w = start; w < end; w++) {
              int first = w * assets, last = (w + window - 1) * assets;
              double enters = returns[last + a], leaves = -returns[first + a];
              double offset = -window * mean[first + a], own = scale[first + a];
              float *out = rolling + (size_t)(first + b) * assets;
              for (int j = 0; j < others; j++) {
                  double sum = fma(enters, returns[last + b + j], sums[j]);
                  out[j * assets + a] = fma(offset, mean[first + b + j], sum) * own * scale[first + b + j];
                  sums[j] = fma(leaves, returns[first + b + j], sum);
              }
              __syncthreads();  // so that the block writes one window's rows together
          }
      }

      __global__ void enlarge(const float *rolling, float *picture, int window, int assets, int zoom) {
          int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
          int side = assets * zoom;
          if (x < side && y < side)
              picture[y * side + x] = rolling[((size_t)window * assets + y / zoom) * assets + x / zoom];
      }

    labels:
      symbols: []

    buffers:
      date: {dtype: i64, input: prices, column: date|time, time: us, increasing: true}
      price: {dtype: f64, input: prices, except: [date|time], labels: symbols, range: [1e-12, 1e12]}
      returns: {dtype: f64, shape: [days, assets]}
      mean: {dtype: f64, shape: [windows, assets]}
      scale: {dtype: f64, shape: [windows, assets]}
      rolling: {dtype: f32, shape: [windows, assets, assets]}
      latest: {dtype: f32, shape: [assets, assets]}
      picture: {dtype: f32, shape: [assets * zoom, assets * zoom]}

    steps:
      - {launch: "logReturns(price, returns, days * assets, assets)", threads: [days * assets]}
      - {launch: "moments(returns, mean, scale, windows * assets, assets, window)", threads: [windows * assets]}
      - launch: correlate(returns, mean, scale, rolling, windows, assets, window)
        threads: [assets, ceil(assets / 32), ceil(windows / 256)]
        block: [128, 1, 1]
      - {launch: "enlarge(rolling, latest, windows - 1, assets, 1)", threads: [assets, assets]}
      - {launch: "enlarge(rolling, picture, windows - 1, assets, zoom)", threads: [assets * zoom, assets * zoom]}

    outputs:
      - {buffer: rolling, file: rolling.npy}
      - {buffer: picture, file: correlation.png, colormap: diverging, range: [-1, 1]}
      - file: latest.csv
        columns:
          - {labels: symbols, header: symbol}
          - {buffer: latest, headers: symbols}

    checks:
      - {name: the window is at least 2 days, expect: window >= 2}
      - {name: there are more rows of prices than the window has days, expect: days >= window}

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
