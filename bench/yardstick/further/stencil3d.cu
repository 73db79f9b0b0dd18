// A 7-point step on a 3D grid, with 8 x 8 x 4 blocks. The boundary is copied.
KERNEL stencil3d(int n, IN(float) in, OUT(float) out) {
    int x = GLOBAL_X, y = GLOBAL_Y, z = GLOBAL_Z;
    if (x >= n || y >= n || z >= n) return;
    int i = (z * n + y) * n + x;
    if (x == 0 || y == 0 || z == 0 || x == n - 1 || y == n - 1 || z == n - 1) {
        out[i] = in[i];
    } else {
        float around = in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n];
        out[i] = 0.4f * in[i] + 0.1f * around;
    }
}
