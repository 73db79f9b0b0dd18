// A transpose with no tile.
KERNEL flip(int rows, int cols, IN(float) in, OUT(float) out) {
    int x = GLOBAL_X, y = GLOBAL_Y;
    if (x < cols && y < rows) out[x * rows + y] = in[y * cols + x];
}
