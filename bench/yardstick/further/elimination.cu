// One step of Gaussian elimination: updates the trailing matrix from pivot row k.
KERNEL elimination(int n, int k, OUT(float) a) {
    int col = k + 1 + GLOBAL_X, row = k + 1 + GLOBAL_Y;
    if (row < n && col < n) a[row * n + col] -= a[row * n + k] / a[k * n + k] * a[k * n + col];
}
