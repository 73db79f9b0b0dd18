// The 8th smallest distance from each query, kept in a sorted array of the thread's own.
#define K 8
KERNEL nearest(int n, int count, IN(float2) queries, IN(float2) points, OUT(float) out) {
    int i = GLOBAL_X;
    if (i >= n) return;
    float2 q = queries[i];
    float best[K];
    for (int k = 0; k < K; k++) best[k] = 1e30f;
    for (int j = 0; j < count; j++) {
        float dx = points[j].x - q.x, dy = points[j].y - q.y, d = dx * dx + dy * dy;
        if (d >= best[K - 1]) continue;
        int k = K - 1;
        for (; k > 0 && best[k - 1] > d; k--) best[k] = best[k - 1];
        best[k] = d;
    }
    out[i] = best[K - 1];
}
