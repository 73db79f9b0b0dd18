// y = A * x with a thread for each row, so that neighbouring threads read far apart.
KERNEL row_sums(int rows, int cols, IN(float) a, IN(float) x, OUT(float) y) {
    int row = GLOBAL_X;
    if (row >= rows) return;
    float sum = 0.0f;
    for (int c = 0; c < cols; c++) sum += a[row * cols + c] * x[c];
    y[row] = sum;
}
