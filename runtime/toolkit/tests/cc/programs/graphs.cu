// The runtime's forms of graphs, pools, launches and libraries.
#include "check.h"

__device__ int table[4];

__global__ void mix(int* value, int n) { *value = *value * 10 + n; }

__global__ void count_down(int* left, cudaGraphConditionalHandle again,
                           cudaGraphConditionalHandle odd) {
  cudaGraphSetConditional(odd, *left % 2);
  cudaGraphSetConditional(again, --*left > 0);
}

__global__ void pick(cudaGraphConditionalHandle handle, int* value) {
  cudaGraphSetConditional(handle, *value);
}

static void run(cudaGraph_t graph, int times = 1) {
  cudaGraphExec_t exec;
  OK(cudaGraphInstantiate(&exec, graph, nullptr, nullptr, 0));
  while (times--) OK(cudaGraphLaunch(exec, 0));
  OK(cudaGraphExecDestroy(exec));
  OK(cudaDeviceSynchronize());
}

// Captures `calls` into an empty graph.
template <class F> static void capture_into(cudaGraph_t graph, F calls) {
  cudaStream_t stream;
  OK(cudaStreamCreate(&stream));
  OK(cudaStreamBeginCaptureToGraph(stream, graph, nullptr, nullptr, 0, cudaStreamCaptureModeGlobal));
  calls(stream);
  OK(cudaStreamEndCapture(stream, nullptr));
  OK(cudaStreamDestroy(stream));
}

// Adds a conditional node after the graph's one node, if it has one, and gives its bodies.
static cudaGraph_t* branch(cudaGraph_t graph, cudaGraphConditionalHandle handle,
                           cudaGraphConditionalNodeType type, unsigned size) {
  cudaGraphNode_t node;
  size_t count = 1;
  OK(cudaGraphGetNodes(graph, &node, &count));
  cudaGraphNodeParams params = {cudaGraphNodeTypeConditional};
  params.conditional = {handle, type, size};
  OK(cudaGraphAddNode(&node, graph, &node, count, &params));
  return params.conditional.phGraph_out;
}

static void nodes() {
  Buffer<int> value(1);
  cudaGraph_t graph;
  cudaGraphNode_t fill, kernel, to_symbol, from_symbol;
  int *pointer = value, n = 7, result[4] = {};
  void* args[] = {&pointer, &n};
  cudaMemsetParams ones = {pointer, 0, 1, 4, 1, 1};
  cudaKernelNodeParams launch = {(void*)mix, 1, 1, 0, args, nullptr}, read;
  OK(cudaGraphCreate(&graph, 0));
  OK(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &ones));
  OK(cudaGraphAddKernelNode(&kernel, graph, &fill, 1, &launch));
  OK(cudaGraphAddMemcpyNodeToSymbol(&to_symbol, graph, &kernel, 1, table, pointer, 4, 8,
                                    cudaMemcpyDeviceToDevice));
  OK(cudaGraphAddMemcpyNodeFromSymbol(&from_symbol, graph, &to_symbol, 1, result, table, 16, 0,
                                      cudaMemcpyDeviceToHost));
  n = 0;
  run(graph);
  EXPECT(result[2] == 17 && result[1] == 0);
  OK(cudaGraphKernelNodeGetParams(kernel, &read));
  EXPECT(read.func == (void*)mix && *(int*)read.kernelParams[1] == 7);
  cudaMemcpy3DParms copy;
  OK(cudaGraphMemcpyNodeGetParams(from_symbol, &copy));
  EXPECT(copy.kind == cudaMemcpyDeviceToHost && copy.extent.width == 16 && copy.dstPtr.ptr == result);
  OK(cudaGraphMemcpyNodeSetParams1D(from_symbol, result, pointer, 4, cudaMemcpyDefault));
  run(graph);
  EXPECT(result[0] == 17);
  OK(cudaGraphDestroy(graph));
}

static void capture_of_the_threads_stream() {
  Buffer<int> value(1);
  cudaGraph_t graph;
  int* scratch;
  OK(cudaStreamBeginCapture(0, cudaStreamCaptureModeThreadLocal));
  OK(cudaMallocAsync(&scratch, 4, 0));
  OK(cudaMemcpyAsync(scratch, value, 4, cudaMemcpyDeviceToDevice));
  mix<<<1, 1>>>(scratch, 3);
  OK(cudaMemcpyAsync(value, scratch, 4, cudaMemcpyDeviceToDevice));
  OK(cudaFreeAsync(scratch, 0));
  OK(cudaStreamEndCapture(0, &graph));
  EXPECT(value.read()[0] == 0);
  run(graph, 3);
  EXPECT(value.read()[0] == 333);
  OK(cudaGraphDestroy(graph));
}

static void conditions() {
  Buffer<int> left(std::vector<int>{5}), trace(1);
  cudaGraph_t graph;
  cudaGraphConditionalHandle again, odd, which;
  OK(cudaGraphCreate(&graph, 0));
  OK(cudaGraphConditionalHandleCreate(&again, graph, 1, cudaGraphCondAssignDefault));
  OK(cudaGraphConditionalHandleCreate(&odd, graph));
  cudaGraph_t loop = *branch(graph, again, cudaGraphCondTypeWhile, 1);
  capture_into(loop, [&](cudaStream_t s) { count_down<<<1, 1, 0, s>>>(left, again, odd); });
  cudaGraph_t* arms = branch(loop, odd, cudaGraphCondTypeIf, 2);
  for (int i = 0; i < 2; i++)
    capture_into(arms[i], [&](cudaStream_t s) { mix<<<1, 1, 0, s>>>(trace, i + 1); });
  // The second launch finds nothing left, and goes round once.
  run(graph, 2);
  EXPECT(trace.read()[0] == 121212);
  OK(cudaGraphDestroy(graph));

  // Case 0 makes the value 2, case 2 makes it 24, and there is no such case.
  Buffer<int> value(1);
  OK(cudaGraphCreate(&graph, 0));
  OK(cudaGraphConditionalHandleCreate(&which, graph));
  capture_into(graph, [&](cudaStream_t s) { pick<<<1, 1, 0, s>>>(which, value); });
  arms = branch(graph, which, cudaGraphCondTypeSwitch, 3);
  for (int i = 0; i < 3; i++)
    capture_into(arms[i], [&](cudaStream_t s) { mix<<<1, 1, 0, s>>>(value, i + 2); });
  run(graph, 3);
  EXPECT(value.read()[0] == 24);
  OK(cudaGraphDestroy(graph));
}

static void pools_launches_and_libraries() {
  cudaMemPool_t pool;
  cudaMemPoolProps properties = {cudaMemAllocationTypePinned};
  properties.location.type = cudaMemLocationTypeDevice;
  int *value, result;
  unsigned long long used;
  OK(cudaMemPoolCreate(&pool, &properties));
  OK(cudaMallocAsync(&value, 4096, pool, 0));
  OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used));
  EXPECT(used == 4096);

  const char* ptx = ".version 8.0\n.target sm_75\n.address_size 64\n"
                    ".visible .entry four(.param .u64 p) {\n"
                    ".reg .b64 %p; ld.param.u64 %p, [p]; st.global.u32 [%p], 4; ret; }";
  cudaLibrary_t library;
  cudaKernel_t four;
  void* args[] = {&value};
  OK(cudaLibraryLoadData(&library, ptx, nullptr, nullptr, 0, nullptr, nullptr, 0));
  OK(cudaLibraryGetKernel(&four, library, "four"));
  OK(cudaLaunchKernel(four, 1, 1, args));

  cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config = {1, 1, 0, 0, &early, 1};
  OK(cudaLaunchKernelEx(&config, mix, value, 2.5));
  config.blockDim = 2048;
  EXPECT(cudaLaunchKernelEx(&config, mix, value, 0) == cudaErrorInvalidConfiguration);
  EXPECT(cudaGraphicsMapResources(0, nullptr) == cudaErrorNotSupported);
  EXPECT(cudaGetLastError() == cudaErrorNotSupported);

  int (*copy)(void*, void*, size_t);
  OK(cudaGetDriverEntryPoint("cuMemcpyDtoH", (void**)&copy, cudaEnableDefault));
  EXPECT(copy(&result, value, 4) == 0 && result == 42);
  OK(cudaLibraryUnload(library));
  OK(cudaFreeAsync(value, 0));
  OK(cudaMemPoolDestroy(pool));
}

int main() {
  nodes();
  capture_of_the_threads_stream();
  conditions();
  pools_launches_and_libraries();
  return finish();
}
