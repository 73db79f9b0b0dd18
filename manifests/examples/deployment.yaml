# A Deployment: a web service in which each replica has a CUDA device. It draws any part of the
# Mandelbrot set, given its centre and its width.
#
#   kubectl apply -f manifests/examples/deployment.yaml
#   kubectl port-forward service/mandelbrot 8080:80
#   curl -o part.bmp 'localhost:8080/-0.7436,0.1318,0.004'    # or open it in a browser
#   kubectl scale deployment/mandelbrot --replicas 3
#
# The server takes one request at a time, and is not fit to face the internet. It is built when a pod
# starts, in the chart's default image: name the one that you installed.
apiVersion: v1
kind: ConfigMap
metadata:
  name: mandelbrot
data:
  server.cu: |
    #include <arpa/inet.h>
    #include <unistd.h>

    #include <csignal>
    #include <cstdio>
    #include <cstdlib>
    #include <cstring>

    constexpr int SIDE = 512, STEPS = 600, BYTES = SIDE * SIDE * 3;

    // A pixel's colour says how soon its orbit escapes. Black is never.
    __global__ void draw(uchar3 *pixels, double left, double bottom, double step) {
        int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
        double cx = left + column * step, cy = bottom + row * step, x = 0, y = 0;
        int count = 0;
        for (; count < STEPS && x * x + y * y <= 4; count++) {
            double next = x * x - y * y + cx;
            y = 2 * x * y + cy, x = next;
        }
        auto wave = [&](int phase) { return count < STEPS ? abs((3 * count + phase) % 510 - 255) : 0; };
        pixels[row * SIDE + column] = make_uchar3(wave(330), wave(255), wave(200));
    }

    // A device that has failed ends the process, and Kubernetes starts another.
    void check(cudaError_t error) {
        if (error == cudaSuccess) return;
        fprintf(stderr, "%s\n", cudaGetErrorString(error));
        exit(1);
    }

    void sendPicture(FILE *client, uchar3 *pixels, double x, double y, double width) {
        static char picture[BYTES];
        draw<<<dim3(SIDE / 32, SIDE / 8), dim3(32, 8)>>>(pixels, x - width / 2, y - width / 2, width / SIDE);
        check(cudaGetLastError());
        check(cudaMemcpy(picture, pixels, BYTES, cudaMemcpyDeviceToHost));

        // A BMP file of 24 bits: blue first, and the bottom row first.
        int header[13] = {54 + BYTES, 0, 54, 40, SIDE, SIDE, 1 | 24 << 16};
        fprintf(client, "HTTP/1.0 200 OK\r\nContent-Type: image/bmp\r\nContent-Length: %d\r\n\r\nBM", header[0]);
        fwrite(header, sizeof header, 1, client);
        fwrite(picture, BYTES, 1, client);
    }

    void answer(int connection, uchar3 *pixels) {
        timeval patience = {5, 0};
        setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
        setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
        char request[8192] = {};
        for (int length = 0, got = 1; got > 0 && !strstr(request, "\r\n\r\n"); length += got)
            got = read(connection, request + length, sizeof request - 1 - length);

        FILE *client = fdopen(connection, "w");
        double x, y, width;
        if (strncmp(request, "GET / ", 6) == 0)
            sendPicture(client, pixels, -0.6, 0, 3);
        else if (sscanf(request, "GET /%lf,%lf,%lf", &x, &y, &width) == 3 && width > 0)
            sendPicture(client, pixels, x, y, width);
        else
            fputs("HTTP/1.0 404 Not Found\r\n\r\nAsk for /X,Y,WIDTH\n", client);
        fclose(client);
    }

    int main(int argc, char **argv) {
        if (argc != 3) return fprintf(stderr, "usage: server ADDRESS PORT\n"), 2;
        signal(SIGPIPE, SIG_IGN);
        signal(SIGTERM, [](int) { _exit(0); });    // a container's first process has no default
        uchar3 *pixels;
        check(cudaMalloc(&pixels, BYTES));

        // The port opens only once there is a device, so the readiness probe covers both.
        sockaddr_in address = {AF_INET, htons(atoi(argv[2])), {inet_addr(argv[1])}};
        socklen_t size = sizeof address;
        int server = socket(AF_INET, SOCK_STREAM, 0), reuse = 1;
        setsockopt(server, SOL_SOCKET, SO_REUSEADDR, &reuse, sizeof reuse);
        if (bind(server, (sockaddr *)&address, size) || listen(server, 64)) return perror("listen"), 1;
        getsockname(server, (sockaddr *)&address, &size);
        fprintf(stderr, "listening on port %d\n", ntohs(address.sin_port));
        for (;;)
            if (int connection = accept(server, nullptr, nullptr); connection >= 0) answer(connection, pixels);
    }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mandelbrot
spec:
  replicas: 1
  selector:
    matchLabels: {app: mandelbrot}
  # An old pod gives up its unit first, so an update works on a cluster with none to spare.
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  template:
    metadata:
      labels: {app: mandelbrot}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: server
          image: localhost/vgpu:dev
          command: [sh, -ec, vgpu cc /src/server.cu -o /tmp/server; exec /tmp/server 0.0.0.0 8080]
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            tcpSocket: {port: http}
            periodSeconds: 2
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
          configMap: {name: mandelbrot}
---
apiVersion: v1
kind: Service
metadata:
  name: mandelbrot
spec:
  selector: {app: mandelbrot}
  ports:
    - {port: 80, targetPort: http}
