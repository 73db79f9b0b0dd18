// Counts the edges that reach each vertex.
KERNEL in_degrees(int n, IN(int) targets, OUT(int) counts) {
    for (int e = GLOBAL_X; e < n; e += GLOBAL_DIM_X) atomicAdd(&counts[targets[e]], 1);
}
