// The ChaCha20 permutation as a hash of 64-byte messages, one for each thread.
#define ROTATE(x, n) (((x) << (n)) | ((x) >> (32 - (n))))
#define MIX(a, b, d, n) s[a] += s[b]; s[d] = ROTATE(s[d] ^ s[a], n);
#define QUARTER(a, b, c, d) MIX(a, b, d, 16) MIX(c, d, b, 12) MIX(a, b, d, 8) MIX(c, d, b, 7)
KERNEL chacha(int n, IN(uint) messages, OUT(uint) digests) {
    int i = GLOBAL_X;
    if (i >= n) return;
    uint s[16];
    for (int w = 0; w < 16; w++) s[w] = messages[i * 16 + w];
    for (int round = 0; round < 10; round++) {
        QUARTER(0, 4, 8, 12) QUARTER(1, 5, 9, 13) QUARTER(2, 6, 10, 14) QUARTER(3, 7, 11, 15)
        QUARTER(0, 5, 10, 15) QUARTER(1, 6, 11, 12) QUARTER(2, 7, 8, 13) QUARTER(3, 4, 9, 14)
    }
    for (int w = 0; w < 4; w++) digests[i * 4 + w] = s[w] ^ s[w + 4] ^ s[w + 8] ^ s[w + 12];
}
