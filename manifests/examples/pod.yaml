# A plain Pod, which needs no operator: it asks for vgpu.spacewink.io/gpu, and gets a CUDA device.
# It builds an ordinary CUDA program, and counts the letters of a file with it.
#
#   kubectl apply -f manifests/examples/pod.yaml
#   kubectl logs pod/letters
#
# Put your own text in the ConfigMap, or mount it and change the last argument. The image is the
# chart's default: name the one that you installed.
apiVersion: v1
kind: ConfigMap
metadata:
  name: letters
data:
  text.txt: |
    The quick brown fox jumps over the lazy dog.
  letters.cu: |
    #include <cstdio>
    #include <cstdlib>

    void check(cudaError_t error) {
        if (error == cudaSuccess) return;
        fprintf(stderr, "%s\n", cudaGetErrorString(error));
        exit(1);
    }

    // Each block counts its share in shared memory, and then adds that to the totals.
    __global__ void tally(const unsigned char *text, int length, unsigned long long *totals) {
        __shared__ unsigned counts[26];
        if (threadIdx.x < 26) counts[threadIdx.x] = 0;
        __syncthreads();
        for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < length; i += gridDim.x * blockDim.x) {
            unsigned letter = (text[i] | 32) - 'a';
            if (letter < 26) atomicAdd(&counts[letter], 1);
        }
        __syncthreads();
        if (threadIdx.x < 26) atomicAdd(&totals[threadIdx.x], counts[threadIdx.x]);
    }

    int main(int argc, char **argv) {
        if (argc != 2) return fprintf(stderr, "usage: letters FILE\n"), 2;
        FILE *file = fopen(argv[1], "rb");
        if (!file) return perror(argv[1]), 1;

        static unsigned char piece[1 << 20];
        unsigned char *text;
        unsigned long long *totals, counts[26];
        check(cudaMalloc(&text, sizeof piece));
        check(cudaMalloc(&totals, sizeof counts));
        check(cudaMemset(totals, 0, sizeof counts));
        while (size_t length = fread(piece, 1, sizeof piece, file)) {
            check(cudaMemcpy(text, piece, length, cudaMemcpyHostToDevice));
            tally<<<64, 256>>>(text, length, totals);
            check(cudaGetLastError());
        }
        if (ferror(file)) return perror(argv[1]), 1;
        check(cudaMemcpy(counts, totals, sizeof counts, cudaMemcpyDeviceToHost));
        for (int letter = 0; letter < 26; letter++) printf("%c %llu\n", 'a' + letter, counts[letter]);
    }
---
apiVersion: v1
kind: Pod
metadata:
  name: letters
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  securityContext:
    runAsNonRoot: true
    seccompProfile: {type: RuntimeDefault}
  containers:
    - name: letters
      image: localhost/vgpu:dev
      command: [sh, -ec, vgpu cc /src/letters.cu -o /tmp/letters; exec /tmp/letters /src/text.txt]
      resources:
        # Kernels run in the pod, so it asks for its unit's CPU and memory, and 256 MiB for itself.
        limits: {vgpu.spacewink.io/gpu: 1, cpu: 1, memory: 2304Mi}
      securityContext:
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: src, mountPath: /src}
  volumes:
    - name: src
      configMap: {name: letters}
