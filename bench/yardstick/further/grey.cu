// Packed RGB bytes to grey.
KERNEL grey(int width, int height, IN(uchar) rgb, OUT(uchar) out) {
    int x = GLOBAL_X, y = GLOBAL_Y;
    if (x < width && y < height) {
        int i = y * width + x;
        out[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
    }
}
