// y = A * x with a thread for each row.
KERNEL gemv_rows(int rows, int cols, IN(float) a, IN(float) x, OUT(float) y) {
    int i = GLOBAL_X;
    if (i >= rows) return;
    for (int j = 0; j < cols; j++) y[i] += a[i * cols + j] * x[j];
}
