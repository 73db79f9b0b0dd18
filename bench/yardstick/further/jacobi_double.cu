// A periodic Jacobi sweep in doubles, with the row and column taken from a flat index.
KERNEL jacobi_double(int n, IN(double) in, OUT(double) out) {
    int i = GLOBAL_X;
    if (i >= n * n) return;
    int row = i / n, col = i % n;
    int up = (row + n - 1) % n, down = (row + 1) % n, left = (col + n - 1) % n, right = (col + 1) % n;
    out[i] = 0.25 * (in[up * n + col] + in[down * n + col] + in[row * n + left] + in[row * n + right]);
}
