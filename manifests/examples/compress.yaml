# Compresses any file in independent blocks of 64 KiB, in parallel, into a frame that `lz4` reads.
#
#   vgpu run manifests/examples/compress.yaml --input data=server.log
#   lz4 -d out/compress/data.lz4 copy.log
#
# A block that does not shrink is stored as it is. The frame has no checksum of its contents.
apiVersion: vgpu.spacewink.io/v1alpha1
kind: VGPUJob
metadata:
  name: compress
spec:
  gpus: 1
  program:
    derived:
      size: len(bytes)
      blocks: ceil(size / 65536)

    source: |
      typedef unsigned char byte;

      // A block's slot has room for the worst case, and for copies that run past their end.
      constexpr int BLOCK = 65536, SLOT = BLOCK + 512, HASH_BITS = 13;
      // The format's rules: a match is 4 bytes or more, starts 12 or more before the end, and
      // leaves the last 5 as literals.
      constexpr int MIN_MATCH = 4, LAST_START = 12, LAST_LITERALS = 5;

      // A card cannot load a word from an odd address.
      __device__ unsigned long long load(const byte *from) {
          unsigned long long word;
          memcpy(&word, from, sizeof word);
          return word;
      }

      __device__ unsigned hashOf(unsigned long long word) { return word * 0x9E3779B185000000ull >> (64 - HASH_BITS); }

      // What is left of a length that did not fit in its half of the token.
      __device__ void putLength(byte *out, int &put, int length) {
          if (length < 15) return;
          #pragma unroll 1
          for (length -= 15; length >= 255; length -= 255) out[put++] = 255;
          out[put++] = length;
      }

      // A table remembers where each run of five bytes was last seen. Blocks share no control
      // flow, so each has one thread.
      __global__ void squeeze(const byte *bytes, byte *slots, int *sizes, long long size) {
          __shared__ unsigned short seen[1 << HASH_BITS];
          for (int i = 0; i < 1 << HASH_BITS; i++) seen[i] = 0;
          const byte *in = bytes + (size_t)blockIdx.x * BLOCK;
          byte *out = slots + (size_t)blockIdx.x * SLOT;
          int length = min((long long)BLOCK, size - (in - bytes)), taken = 0, put = 0, misses = 0;

          for (int at = 1; at <= length - LAST_START;) {
              unsigned long long word = load(in + at);
              int from = seen[hashOf(word)];
              seen[hashOf(word)] = at;
              if ((unsigned)(load(in + from) ^ word) != 0) {
                  at += 1 + (misses++ >> 6);  // hurry through what does not compress
                  continue;
              }
              int distance = at - from, end = at + MIN_MATCH;
              for (; end + 8 <= length - LAST_LITERALS; end += 8) {
                  if (unsigned long long differ = load(in + end) ^ load(in + end - distance)) {
                      end += __popcll(~differ & (differ - 1)) >> 3;
                      break;
                  }
              }

              int literals = at - taken, extra = end - at - MIN_MATCH;
              out[put++] = min(literals, 15) << 4 | min(extra, 15);
              putLength(out, put, literals);
              for (int i = 0; i == 0 || i < literals; i += 8) memcpy(out + put + i, in + taken + i, 8);
              put += literals;
              out[put++] = distance;
              out[put++] = distance >> 8;
              putLength(out, put, extra);
              at = taken = end;
              misses = 0;
              if (at <= length - LAST_START) seen[hashOf(load(in + at - 2))] = at - 2;
          }

          int literals = length - taken;
          out[put++] = min(literals, 15) << 4;
          putLength(out, put, literals);
          int packed = put + literals;
          if (packed < length) memcpy(out + put, in + taken, literals);
          sizes[blockIdx.x] = min(packed, length);
      }

      // The frame is a header, each block after its size, and a size of 0.
      __global__ void layOut(const int *sizes, long long *offsets, byte *frame, long long *total, int blocks) {
          // The magic number; independent blocks; 64 KiB at most; the checksum of those two bytes.
          const byte header[] = {0x04, 0x22, 0x4D, 0x18, 0x60, 0x40, 0x82};
          memcpy(frame, header, sizeof header);
          long long at = sizeof header;
          for (int b = 0; b < blocks; b++) {
              offsets[b] = at;
              at += 4 + sizes[b];
          }
          memset(frame + at, 0, 4);
          *total = at + 4;
      }

      __global__ void join(const byte *bytes, const byte *slots, const int *sizes,
                           const long long *offsets, byte *frame, long long size) {
          size_t b = blockIdx.x;
          int packed = sizes[b];
          bool stored = packed == min((long long)BLOCK, size - (long long)b * BLOCK);
          const byte *from = stored ? bytes + b * BLOCK : slots + b * SLOT;
          byte *to = frame + offsets[b];
          if (threadIdx.x < 4) to[threadIdx.x] = (packed | (unsigned)stored << 31) >> 8 * threadIdx.x;
          for (int i = threadIdx.x; i < packed; i += blockDim.x) to[4 + i] = from[i];
      }

    buffers:
      bytes: {dtype: u8, input: data}
      slots: {dtype: u8, shape: [blocks, 65536 + 512]}
      sizes: {dtype: i32, shape: [blocks]}
      offsets: {dtype: i64, shape: [blocks]}
      frame: {dtype: u8, shape: [11 + 4 * blocks + size]}
      total: {dtype: i64, shape: [1]}

    steps:
      - {launch: "squeeze(bytes, slots, sizes, size)", threads: [blocks], block: [1]}
      - {launch: "layOut(sizes, offsets, frame, total, blocks)", threads: [1], block: [1]}
      - {launch: "join(bytes, slots, sizes, offsets, frame, size)", threads: [256 * blocks]}

    outputs:
      - {file: data.lz4, format: raw, buffer: frame, rows: "total[0]"}

    results:
      - {name: bytes, value: "total[0]"}
      - {name: ratio, value: "size / total[0]"}

    inputs:
      data:
        format: raw
        text: |
          09:30:00.104 INFO  gateway  GET /v1/orders/10442 200 12 ms upstream=orders-1
          09:30:00.131 INFO  gateway  GET /v1/orders/10443 200 11 ms upstream=orders-1
          09:30:00.187 WARN  gateway  GET /v1/search?q=bolt 503 250 ms upstream=search-2
          09:30:00.190 INFO  gateway  GET /v1/search?q=bolt 200 61 ms upstream=search-1
          09:30:00.266 INFO  gateway  GET /v1/orders/10444 200 14 ms upstream=orders-1
          09:30:00.301 INFO  gateway  GET /v1/orders/10442 200 12 ms upstream=orders-0
