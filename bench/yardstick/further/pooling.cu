// 3 x 3 max pooling with stride 2. Each thread takes its coordinates from a flat index.
KERNEL pooling(int n, int height, int width, int rows, int cols, IN(float) in, OUT(float) out) {
    for (int i = GLOBAL_X; i < n; i += GLOBAL_DIM_X) {
        int x = i % cols, y = i / cols % rows, plane = i / cols / rows;
        float best = -1e30f;
        for (int dy = 0; dy < 3; dy++)
            for (int dx = 0; dx < 3; dx++)
                best = fmaxf(best, in[(plane * height + 2 * y + dy) * width + 2 * x + dx]);
        out[i] = best;
    }
}
