# The SHA-256 of each line of a file, with a thread for each line.
#
#   vgpu run manifests/examples/hash.yaml --input data=records.txt
#
# A line's ending, LF or CR LF, is not hashed, and every other byte is. Writes digests.csv, with a
# row for each line, blank ones too.
apiVersion: vgpu.spacewink.io/v1alpha1
kind: VGPUJob
metadata:
  name: hash
spec:
  gpus: 1
  program:
    derived:
      lines: len(starts) - 1
      tailStart: 4 * max(0, floor(len(bytes) / 4) - 16)

    source: |
      // The fractions of the cube roots of the first 64 primes.
      __constant__ unsigned ROUND[64] = {
          0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
          0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
          0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
          0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
          0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
          0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
          0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
          0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
      };

      __device__ unsigned rotate(unsigned x, int by) { return x >> by | x << (32 - by); }
      __device__ unsigned swapBytes(unsigned x) { return __byte_perm(x, 0, 0x0123); }

      // Mixes one block of 16 words into the state. Unrolled, so that the words stay in registers.
      __device__ void absorb(unsigned *state, unsigned *w) {
          unsigned a = state[0], b = state[1], c = state[2], d = state[3];
          unsigned e = state[4], f = state[5], g = state[6], h = state[7];
          for (int round = 0; round < 64; round += 16) {
              #pragma unroll
              for (int i = 0; i < 16; i++) {
                  if (round > 0) {
                      unsigned x = w[(i + 1) % 16], y = w[(i + 14) % 16];
                      w[i] += (rotate(x, 7) ^ rotate(x, 18) ^ x >> 3) + w[(i + 9) % 16]
                            + (rotate(y, 17) ^ rotate(y, 19) ^ y >> 10);
                  }
                  unsigned first = h + ROUND[round + i] + w[i] + (g ^ (e & (f ^ g)))
                                 + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25));
                  unsigned second = (b ^ ((a ^ b) & (b ^ c))) + (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22));
                  h = g, g = f, f = e, e = d + first, d = c, c = b, b = a, a = first + second;
              }
          }
          state[0] += a, state[1] += b, state[2] += c, state[3] += d;
          state[4] += e, state[5] += f, state[6] += g, state[7] += h;
      }

      // A block is read whole, which near the end of the file would pass it. Those are read from a
      // copy with room after it.
      __global__ void copyTail(const unsigned char *bytes, unsigned char *tail, unsigned tailStart, unsigned size) {
          if (tailStart + threadIdx.x < size) tail[threadIdx.x] = bytes[tailStart + threadIdx.x];
      }

      __global__ void digest(const unsigned char *bytes, const unsigned char *tail, unsigned tailStart,
                             const unsigned long long *starts, unsigned *digests, int lines) {
          int line = blockIdx.x * blockDim.x + threadIdx.x;
          if (line >= lines) return;

          unsigned start = starts[line], end = starts[line + 1];
          if (bytes[end - 1] == '\n') end -= end - start > 1 && bytes[end - 2] == '\r' ? 2 : 1;
          int length = end - start;

          // The fractions of the square roots of the first 8 primes.
          unsigned state[8] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                               0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
          for (int done = 0; done < length + 9; done += 64) {
              // Lines start anywhere, so each word is cut from two aligned ones.
              unsigned at = (start + done) & ~3, skip = start % 4 * 8, raw[17], w[16];
              const unsigned *words = (const unsigned *)(at < tailStart ? bytes + at : tail + (at - tailStart));
              for (int i = 0; i < 17; i++) raw[i] = words[i];
              #pragma unroll
              for (int i = 0; i < 16; i++) {
                  int left = length - done - 4 * i;
                  unsigned word = swapBytes(__funnelshift_r(raw[i], raw[i + 1], skip));
                  // After the line come a 1 bit, zeros, and its length in bits.
                  unsigned marker = 0x80000000u >> 8 * (left & 3);
                  w[i] = left >= 4 ? word : left < 0 ? 0 : (word | marker) & -marker;
              }
              if (done + 64 >= length + 9) w[14] = length >> 29, w[15] = (unsigned)length << 3;
              absorb(state, w);
          }
          for (int i = 0; i < 8; i++) digests[(size_t)line * 8 + i] = swapBytes(state[i]);
      }

    buffers:
      bytes: {dtype: u8, input: data}
      starts: {dtype: u64, input: data, lines: true}
      tail: {dtype: u8, shape: [160]}
      digests: {dtype: u32, shape: [lines, 8]}

    steps:
      - {launch: "copyTail(bytes, tail, tailStart, len(bytes))", threads: [256]}
      - {launch: "digest(bytes, tail, tailStart, starts, digests, lines)", threads: [lines]}

    outputs:
      - file: digests.csv
        columns:
          - {buffer: digests, header: sha256, hex: true}

    checks:
      - {name: the file is under 2 GB, expect: len(bytes) < 2e9}

    inputs:
      data:
        format: raw
        text: |
          abc

          registry.example.com/orders:1.42.0
          {"service": "search", "replicas": 3, "limits": {"cpu": "500m", "memory": "256Mi"}}
