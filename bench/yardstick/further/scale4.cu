// y = relu(a * x + b) on float4s, in a grid-stride loop.
KERNEL scale4(int n, float a, float b, IN(float4) x, OUT(float4) y) {
    for (int i = GLOBAL_X; i < n; i += GLOBAL_DIM_X) {
        float4 v = x[i];
        y[i] = make_float4(fmaxf(a * v.x + b, 0.0f), fmaxf(a * v.y + b, 0.0f),
                           fmaxf(a * v.z + b, 0.0f), fmaxf(a * v.w + b, 0.0f));
    }
}
