// A Stockham radix-2 transform of SIZE complex points for each block.
#define SIZE 512
KERNEL fft(IN(float2) in, OUT(float2) out) {
    SHARED float2 data[SIZE];
    int t = THREAD_X, base = BLOCK_X * SIZE;
    data[t] = in[base + t];
    data[t + SIZE / 2] = in[base + t + SIZE / 2];
    for (int span = 1; span < SIZE; span <<= 1) {
        SYNC();
        int k = t & (span - 1), to = 2 * t - k;
        float angle = -3.14159265f * k / span, c = cosf(angle), s = sinf(angle);
        float2 a = data[t], b = data[t + SIZE / 2];
        float x = b.x * c - b.y * s, y = b.x * s + b.y * c;
        SYNC();
        data[to] = make_float2(a.x + x, a.y + y);
        data[to + span] = make_float2(a.x - x, a.y - y);
    }
    SYNC();
    out[base + t] = data[t];
    out[base + t + SIZE / 2] = data[t + SIZE / 2];
}
