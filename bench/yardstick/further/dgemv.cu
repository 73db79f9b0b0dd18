// y = A * x in doubles, with a warp for each row.
WARP_KERNEL dgemv(int rows, int cols, IN(double) a, IN(double) x, OUT(double) y) {
    int row = GLOBAL_X / 32, lane = THREAD_X % 32;
    if (row >= rows) return;
    double sum = 0.0;
    for (int c = lane; c < cols; c += 32) sum += a[(size_t)row * cols + c] * x[c];
    for (int gap = 16; gap > 0; gap >>= 1) sum += SHUFFLE_XOR(sum, gap);
    if (lane == 0) y[row] = sum;
}
