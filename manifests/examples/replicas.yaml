# Picks a replica for each service, by the least weighted cost of its latency, connections, lag,
# CPU, memory and failures. A tie goes to the earlier row.
#
#   vgpu run manifests/examples/replicas.yaml --input replicas=metrics.csv --set maxLag=500
#
# The sample at the end shows the columns. Latency and lag are in milliseconds, and CPU, memory and
# success in percent. Writes choices.csv, and names the services with no replica fit to serve.
apiVersion: vgpu.spacewink.io/v1alpha1
kind: VGPUJob
metadata:
  name: replicas
spec:
  gpus: 1
  program:
    params:
      maxLag: 1000      # a replica further behind is unfit
      minSuccess: 95    # and so is one that succeeds less often
      # Each weight is the cost of a whole unit: these three, all the CPU or memory, or 5% failing.
      latencyUnit: 100
      connectionsUnit: 1000
      lagUnit: 1000
      latencyWeight: 0.3
      connectionsWeight: 0.2
      lagWeight: 0.15
      cpuWeight: 0.15
      memoryWeight: 0.1
      failureWeight: 0.1
    derived:
      rows: len(service)
      blocks: 2 ** floor(log2(max(1, rows / max(8192, 4 * len(services)))))

    source: |
      __device__ float weighted(float value, double weight, double unit) {
          return value * (float)(weight / unit);
      }

      __global__ void weigh(const float *latency, const float *connections, const float *lag,
                            const float *cpu, const float *memory, const float *success,
                            float *costs, int rows) {
          using namespace param;
          int row = blockIdx.x * blockDim.x + threadIdx.x;
          if (row >= rows) return;

          float cost = weighted(latency[row], latencyWeight, latencyUnit)
                     + weighted(connections[row], connectionsWeight, connectionsUnit)
                     + weighted(lag[row], lagWeight, lagUnit)
                     + weighted(cpu[row], cpuWeight, 100)
                     + weighted(memory[row], memoryWeight, 100)
                     + weighted(100 - success[row], failureWeight, 5);
          bool fit = (lag[row] <= (float)maxLag) & (success[row] >= (float)minSuccess);
          costs[row] = cost + (fit ? 0 : INFINITY);
      }

      // No cost is negative, so its bits order as it does. With the row below them, the least key
      // is the cheapest and then the earliest.
      typedef unsigned long long Key;
      constexpr Key NONE = 0x7F800000ull << 32;  // of an infinite cost

      // A block of one thread takes a run of rows into a table of its own, and so needs no atomics.
      __global__ void compare(const int *service, const float *costs, Key *tables, int rows, int services) {
          Key *best = tables + (size_t)blockIdx.x * services;
          for (int s = 0; s < services; s++) best[s] = NONE;
          int span = (rows - 1) / gridDim.x + 1, end = min(rows, (blockIdx.x + 1) * span);
          for (int row = blockIdx.x * span; row < end; row++)
              best[service[row]] = min(best[service[row]], (Key)__float_as_uint(costs[row]) << 32 | row);
      }

      __global__ void choose(const Key *tables, const int *replica, int *choice,
                             float *cost, int services, int blocks) {
          int s = blockIdx.x * blockDim.x + threadIdx.x;
          if (s >= services) return;
          Key best = NONE;
          for (size_t b = 0; b < blocks; b++) best = min(best, tables[b * services + s]);
          choice[s] = best == NONE ? -1 : replica[(unsigned)best];
          cost[s] = best == NONE ? NAN : __uint_as_float(best >> 32);
      }

    labels:
      services: []
      names: []

    buffers:
      service: {dtype: i32, input: replicas, column: service, labels: services}
      replica: {dtype: i32, input: replicas, column: replica|pod|host, labels: names}
      latency: {dtype: f32, input: replicas, column: latency|latency ms, range: [0, 1e12]}
      connections: {dtype: f32, input: replicas, column: connections, range: [0, 1e12]}
      lag: {dtype: f32, input: replicas, column: lag|lag ms, range: [0, 1e12]}
      cpu: {dtype: f32, input: replicas, column: cpu, percent: true, range: [0, 1e5]}
      memory: {dtype: f32, input: replicas, column: memory, percent: true, range: [0, 1e5]}
      success: {dtype: f32, input: replicas, column: success|success rate, percent: true, range: [0, 100]}
      costs: {dtype: f32, shape: [rows]}
      tables: {dtype: u64, shape: [blocks, len(services)]}
      choice: {dtype: i32, shape: [len(services)]}
      cost: {dtype: f32, shape: [len(services)]}

    steps:
      - {launch: "weigh(latency, connections, lag, cpu, memory, success, costs, rows)", threads: [rows]}
      - {launch: "compare(service, costs, tables, rows, len(services))", grid: [blocks], block: [1]}
      - {launch: "choose(tables, replica, choice, cost, len(services), blocks)", threads: [len(services)]}

    outputs:
      - file: choices.csv
        columns:
          - {labels: services, header: service}
          - {buffer: choice, header: replica, labels: names}
          - {buffer: cost}

    results:
      - {name: unserved, where: choice < 0, labels: services}

    checks:
      - name: no weight is negative
        expect: min(min(min(latencyWeight, connectionsWeight), min(lagWeight, cpuWeight)), min(memoryWeight, failureWeight)) >= 0
      - {name: every unit is above 0, expect: "min(latencyUnit, min(connectionsUnit, lagUnit)) > 0"}

    inputs:
      replicas:
        text: |
          service,replica,latency,connections,lag,cpu,memory,success
          orders,orders-0,12.5,420,0,71,64,99.98
          orders,orders-1,14.1,180,35,38,61,99.95
          orders,orders-2,3.2,15,4200,9,40,100
          search,search-0,48,910,120,88,83,99.2
          search,search-1,61,260,90,41,55,99.9
          search,search-2,22,75,60,20,47,81.5
          billing,billing-0,9,30,2600,12,35,99.99
          billing,billing-1,250,12,10,97,96,62
