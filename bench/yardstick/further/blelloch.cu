// An exclusive prefix sum within each block, by an up-sweep and a down-sweep.
KERNEL blelloch(int size, IN(int) in, OUT(int) out) {
    SHARED int tree[512];
    int t = THREAD_X, base = BLOCK_X * size, gap = 1;
    tree[2 * t] = in[base + 2 * t];
    tree[2 * t + 1] = in[base + 2 * t + 1];
    for (int active = size >> 1; active > 0; active >>= 1, gap <<= 1) {
        SYNC();
        if (t < active) tree[gap * (2 * t + 2) - 1] += tree[gap * (2 * t + 1) - 1];
    }
    if (t == 0) tree[size - 1] = 0;
    for (int active = 1; active < size; active <<= 1) {
        gap >>= 1;
        SYNC();
        if (t < active) {
            int left = gap * (2 * t + 1) - 1, right = gap * (2 * t + 2) - 1, kept = tree[left];
            tree[left] = tree[right];
            tree[right] += kept;
        }
    }
    SYNC();
    out[base + 2 * t] = tree[2 * t];
    out[base + 2 * t + 1] = tree[2 * t + 1];
}
