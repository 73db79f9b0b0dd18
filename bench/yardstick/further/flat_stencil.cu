// A five-point stencil whose threads divide a flat index into a row and a column.
KERNEL flat_stencil(int width, int height, IN(float) in, OUT(float) out) {
    int i = GLOBAL_X;
    if (i >= width * height) return;
    int x = i % width, y = i / width;
    float left = x > 0 ? in[y * width + x - 1] : 0.0f, right = x < width - 1 ? in[y * width + x + 1] : 0.0f;
    float up = y > 0 ? in[(y - 1) * width + x] : 0.0f, down = y < height - 1 ? in[(y + 1) * width + x] : 0.0f;
    out[y * width + x] = 0.25f * (left + right + up + down);
}
