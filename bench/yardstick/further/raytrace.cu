// Spheres (x, y, z, radius) seen from the origin, with diffuse light and a shadow ray.
DEVICE float hit(float4 s, float ox, float oy, float oz, float dx, float dy, float dz) {
    float x = s.x - ox, y = s.y - oy, z = s.z - oz;
    float along = x * dx + y * dy + z * dz;
    float gap = s.w * s.w - (x * x + y * y + z * z - along * along);
    if (gap < 0.0f) return -1.0f;
    return along - sqrtf(gap);
}

KERNEL raytrace(int n, int count, IN(float4) spheres, OUT(float) image) {
    int px = GLOBAL_X, py = GLOBAL_Y;
    if (px >= n || py >= n) return;
    float dx = (px + 0.5f) / n - 0.5f, dy = (py + 0.5f) / n - 0.5f;
    float dz = rsqrtf(dx * dx + dy * dy + 1.0f);
    dx *= dz;
    dy *= dz;
    float nearest = 1e30f;
    int found = -1;
    for (int k = 0; k < count; k++) {
        float t = hit(spheres[k], 0.0f, 0.0f, 0.0f, dx, dy, dz);
        if (t > 0.0f && t < nearest) {
            nearest = t;
            found = k;
        }
    }
    float light = 0.0f;
    if (found >= 0) {
        float4 s = spheres[found];
        float x = dx * nearest, y = dy * nearest, z = dz * nearest;
        light = 0.1f + fmaxf(0.0f, (0.6f * (y - s.y) - 0.8f * (z - s.z)) / s.w);
        for (int k = 0; k < count; k++) {
            if (k != found && hit(spheres[k], x, y, z, 0.0f, 0.6f, -0.8f) > 0.0f) {
                light = 0.1f;
                break;
            }
        }
    }
    image[py * n + px] = light;
}
