// The log of a Gaussian mixture's density, in doubles.
KERNEL kernel_density(int n, int count, IN(double) points, IN(double) centres, OUT(double) out) {
    int i = GLOBAL_X;
    if (i >= n) return;
    double x = points[i], sum = 0.0;
    for (int k = 0; k < count; k++) {
        double d = x - centres[k];
        sum += exp(-4.0 * d * d);
    }
    out[i] = log(sum);
}
