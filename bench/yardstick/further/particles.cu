// Moves float4 particles under gravity, bouncing off the floor, in a grid-stride loop.
KERNEL particles(int n, float dt, OUT(float4) position, OUT(float4) velocity) {
    for (int i = GLOBAL_X; i < n; i += GLOBAL_DIM_X) {
        float4 p = position[i], v = velocity[i];
        v.y -= 8.0f * dt;
        p.x += v.x * dt;
        p.y += v.y * dt;
        p.z += v.z * dt;
        if (p.y < 0.0f) {
            p.y = -p.y;
            v.y *= -0.5f;
        }
        position[i] = p;
        velocity[i] = v;
    }
}
