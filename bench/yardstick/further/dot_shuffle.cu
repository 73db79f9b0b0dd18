// A dot product: a grid-stride loop, then shuffles within warps and between them.
DEVICE float warp_sum(float v) {
    for (int gap = 16; gap > 0; gap >>= 1) v += SHUFFLE_XOR(v, gap);
    return v;
}

WARP_KERNEL dot_shuffle(int n, IN(float) a, IN(float) b, OUT(float) partial) {
    SHARED float sums[32];
    int lane = THREAD_X % 32, warp = THREAD_X / 32;
    float sum = 0.0f;
    for (int i = GLOBAL_X; i < n; i += GLOBAL_DIM_X) sum += a[i] * b[i];
    sum = warp_sum(sum);
    if (lane == 0) sums[warp] = sum;
    SYNC();
    if (warp == 0) {
        sum = warp_sum(lane < BLOCK_DIM_X / 32 ? sums[lane] : 0.0f);
        if (lane == 0) partial[BLOCK_X] = sum;
    }
}
