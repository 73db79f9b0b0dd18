// Normalises each row of halves, computing in floats.
#define THREADS 128
KERNEL layernorm_half(int cols, IN(half) in, OUT(half) out) {
    SHARED float sums[THREADS], squares[THREADS];
    int t = THREAD_X, base = BLOCK_X * cols;
    float sum = 0.0f, square = 0.0f;
    for (int c = t; c < cols; c += THREADS) {
        float v = LOAD_HALF(in, base + c);
        sum += v;
        square += v * v;
    }
    sums[t] = sum;
    squares[t] = square;
    SYNC();
    for (int s = THREADS / 2; s > 0; s >>= 1) {
        if (t < s) {
            sums[t] += sums[t + s];
            squares[t] += squares[t + s];
        }
        SYNC();
    }
    float mean = sums[0] / cols, scale = rsqrtf(squares[0] / cols - mean * mean + 1e-5f);
    for (int c = t; c < cols; c += THREADS) STORE_HALF(out, base + c, (LOAD_HALF(in, base + c) - mean) * scale);
}
