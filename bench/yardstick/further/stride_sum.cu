// A few blocks stride over a long array, and each thread keeps a sum.
KERNEL stride_sum(int n, IN(float) x, OUT(float) sums) {
    float sum = 0.0f;
    for (int i = GLOBAL_X; i < n; i += GLOBAL_DIM_X) sum += x[i] * x[i];
    sums[GLOBAL_X] = sum;
}
