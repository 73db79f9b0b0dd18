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

    source: |
      __device__ float weighted(float value, double weight, double unit) {
          return value * (float)(weight / unit);
      }

      // No cost is negative, so its bits order as it does. With the row below them, one atomic
      // minimum finds the cheapest and the earliest, whichever thread comes first.
      __global__ void bid(const int *service, const float *latency, const float *connections,
                          const float *lag, const float *cpu, const float *memory,
                          const float *success, unsigned long long *best, int rows) {
          using namespace param;
          int row = blockIdx.x * blockDim.x + threadIdx.x;
          if (row >= rows || lag[row] > (float)maxLag || success[row] < (float)minSuccess) return;

          float cost = weighted(latency[row], latencyWeight, latencyUnit)
                     + weighted(connections[row], connectionsWeight, connectionsUnit)
                     + weighted(lag[row], lagWeight, lagUnit)
                     + weighted(cpu[row], cpuWeight, 100)
                     + weighted(memory[row], memoryWeight, 100)
                     + weighted(100 - success[row], failureWeight, 5);
          atomicMin(&best[service[row]], (unsigned long long)__float_as_uint(cost) << 32 | row);
      }

      __global__ void choose(unsigned long long *best, const int *replica, int *choice,
                             float *chosenCost, int services) {
          int s = blockIdx.x * blockDim.x + threadIdx.x;
          if (s >= services) return;
          bool found = best[s] != ~0ull;
          choice[s] = found ? replica[(unsigned)best[s]] : -1;
          chosenCost[s] = found ? __uint_as_float(best[s] >> 32) : NAN;
          best[s] = ~0ull;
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
      cpu: {dtype: f32, input: replicas, column: cpu, range: [0, 1e5]}
      memory: {dtype: f32, input: replicas, column: memory, range: [0, 1e5]}
      success: {dtype: f32, input: replicas, column: success|success rate, range: [0, 100]}
      best: {dtype: u64, shape: [len(services)], fill: 18446744073709551615}
      choice: {dtype: i32, shape: [len(services)]}
      chosenCost: {dtype: f32, shape: [len(services)]}

    steps:
      - launch: bid(service, latency, connections, lag, cpu, memory, success, best, rows)
        threads: [rows]
      - {launch: "choose(best, replica, choice, chosenCost, len(services))", threads: [len(services)]}

    outputs:
      - file: choices.csv
        columns:
          - {labels: services, header: service}
          - {buffer: choice, header: replica, labels: names}
          - {buffer: chosenCost, header: cost}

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
