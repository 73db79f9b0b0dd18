# Many Merkle trees at once, with BLAKE2s. It writes each tree's root, and the path that proves one
# leaf of each. In Python, a leaf's hash is hashlib.blake2s(leaf, person=b"leaf"), and a node's is
# hashlib.blake2s(left + right, person=b"node").
#
#   vgpu run manifests/examples/merkle.yaml
#   vgpu run manifests/examples/merkle.yaml --input data=mine.npy --set opened=5
#
# The data is u32 [trees, leaves, words], with a power of 2 for the leaves.
apiVersion: vgpu.spacewink.io/v1alpha1
kind: VGPUJob
metadata:
  name: merkle
spec:
  gpus: 1
  program:
    params:
      sampleTrees: 64
      sampleLeaves: 4096
      sampleWords: 16
      opened: 0         # the leaf whose path is written
    derived:
      trees: shape(data, 0)
      leaves: shape(data, 1)
      words: shape(data, 2)
      depth: round(log2(leaves))

    source: |
      using u32 = unsigned;
      using u64 = unsigned long long;

      // ---- BLAKE2s, as in RFC 7693

      struct Digest { u32 word[8]; };

      // The personalisations "leaf" and "node" keep a leaf from passing for a node.
      constexpr u32 LEAF = 0x6661656c, NODE = 0x65646f6e;

      __device__ u32 rotate(u32 x, int bits) { return x >> bits | x << (32 - bits); }

      __device__ void mix(u32 &a, u32 &b, u32 &c, u32 &d, u32 x, u32 y) {
          a += b + x, d = rotate(d ^ a, 16), c += d, b = rotate(b ^ c, 12);
          a += b + y, d = rotate(d ^ a, 8), c += d, b = rotate(b ^ c, 7);
      }

      // The hash of `count` little-endian words, at least one.
      __device__ __forceinline__ Digest blake2s(const u32 *words, int count, u32 person) {
          const u32 iv[8] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                             0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
          // Each round's order of the message words, a digit for each.
          const u64 sigma[10] = {0x0123456789abcdef, 0xea489fd61c02b753, 0xb8c052fdae367194,
                                 0x7931dcbe265a40f8, 0x905724afe1bc683d, 0x2c6a0b834d75fe19,
                                 0xc51fed4a0763928b, 0xdb7ec13950f4862a, 0x6fe9b308c2d714a5,
                                 0xa2847615fb9e3cd0};
          Digest h = {iv[0] ^ 0x01010020, iv[1], iv[2], iv[3], iv[4], iv[5], iv[6] ^ person, iv[7]};
          for (int start = 0; start < count; start += 16) {
              u32 m[16], v[16];
              #pragma unroll
              for (int i = 0; i < 16; i++) {
                  m[i] = start + i < count ? words[start + i] : 0;
                  v[i] = i < 8 ? h.word[i] : iv[i - 8];
              }
              v[12] ^= 4 * min(start + 16, count);
              if (start + 16 >= count) v[14] = ~v[14];
              #pragma unroll
              for (int round = 0; round < 10; round++) {
                  auto word = [&](int i) { return m[sigma[round] >> (60 - 4 * i) & 15]; };
                  #pragma unroll
                  for (int i = 0; i < 8; i++) {
                      int slant = i / 4;    // four columns, then four diagonals
                      mix(v[i % 4], v[4 + (i + slant) % 4], v[8 + (i + 2 * slant) % 4],
                          v[12 + (i + 3 * slant) % 4], word(2 * i), word(2 * i + 1));
                  }
              }
              #pragma unroll
              for (int i = 0; i < 8; i++) h.word[i] ^= v[i] ^ v[i + 8];
          }
          return h;
      }

      // ---- The trees
      //
      // They share one heap, in which node i has the children 2i and 2i + 1. So a level of `count`
      // nodes, over all the trees, starts at `count`, and one launch hashes it.

      __global__ void hashLeaves(const u32 *data, Digest *heap, int count, int words) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i < count) heap[count + i] = blake2s(data + (size_t)i * words, words, LEAF);
      }

      __global__ void hashLevel(Digest *heap, int count) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i < count) heap[count + i] = blake2s((u32 *)&heap[2 * (count + i)], 16, NODE);
      }

      // A path is the siblings on the way from a leaf up to its root.
      __global__ void climb(const Digest *heap, Digest *paths, Digest *roots, int trees, int depth,
                            int leaf) {
          int tree = blockIdx.x * blockDim.x + threadIdx.x;
          if (tree >= trees) return;
          int node = ((trees + tree) << depth) + leaf;
          for (int level = 0; level < depth; level++, node /= 2)
              paths[tree * depth + level] = heap[node ^ 1];
          roots[tree] = heap[node];
      }

    buffers:
      data: {dtype: u32, shape: [sampleTrees, sampleLeaves, sampleWords], formula: index}
      heap: {dtype: u32, shape: [2 * trees * leaves, 8]}
      paths: {dtype: u8, shape: [trees, depth, 32]}
      roots: {dtype: u8, shape: [trees, 32]}

    steps:
      - launch: hashLeaves(data, heap, trees * leaves, words)
        threads: [trees * leaves]
      - repeat: depth
        index: level
        steps:
          - launch: hashLevel(heap, trees * leaves / 2 ** (level + 1))
            threads: [trees * leaves / 2 ** (level + 1)]
      - launch: climb(heap, paths, roots, trees, depth, opened)
        threads: [trees]

    outputs:
      - file: roots.csv
        columns: [{buffer: roots, header: root, hex: true}]
      - {buffer: paths, file: paths.npy}

    checks:
      - name: a tree's leaves are a power of 2
        expect: leaves == 2 ** depth
      - name: a leaf is not empty
        expect: words > 0
      - name: the opened leaf exists
        expect: opened == max(0, min(opened, leaves - 1))
