// C = A * B with 64 x 64 tiles, each thread holding 4 x 4 results. n is a multiple of 64.
KERNEL matmul_registers(int n, IN(float) a, IN(float) b, OUT(float) c) {
    SHARED float tile_a[16][64];
    SHARED float tile_b[16][64];
    int tx = THREAD_X, ty = THREAD_Y, row = BLOCK_Y * 64, col = BLOCK_X * 64;
    float sum[4][4] = {{0.0f}};
    for (int base = 0; base < n; base += 16) {
        for (int i = 0; i < 4; i++) {
            tile_a[tx][ty + 16 * i] = a[(row + ty + 16 * i) * n + base + tx];
            tile_b[ty][tx + 16 * i] = b[(base + ty) * n + col + tx + 16 * i];
        }
        SYNC();
        for (int k = 0; k < 16; k++) {
            for (int i = 0; i < 4; i++) {
                for (int j = 0; j < 4; j++) sum[i][j] += tile_a[k][ty + 16 * i] * tile_b[k][tx + 16 * j];
            }
        }
        SYNC();
    }
    for (int i = 0; i < 4; i++) {
        for (int j = 0; j < 4; j++) c[(row + ty + 16 * i) * n + col + tx + 16 * j] = sum[i][j];
    }
}
