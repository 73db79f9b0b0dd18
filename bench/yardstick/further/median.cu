// The median of a window, by insertion sort in a local array, in blocks of 32.
KERNEL median(int n, int window, IN(float) in, OUT(float) out) {
    int i = GLOBAL_X;
    if (i >= n) return;
    float sorted[15];
    for (int k = 0; k < window; k++) {
        float v = in[i + k];
        int j = k;
        for (; j > 0 && sorted[j - 1] > v; j--) sorted[j] = sorted[j - 1];
        sorted[j] = v;
    }
    out[i] = sorted[window / 2];
}
