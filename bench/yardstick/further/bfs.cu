// One level of a breadth-first search, with a thread for each vertex.
KERNEL bfs(int n, int level, IN(int) starts, IN(int) edges, OUT(int) levels) {
    int v = GLOBAL_X;
    if (v < n && levels[v] == level) {
        for (int e = starts[v]; e < starts[v + 1]; e++) {
            int w = edges[e];
            if (levels[w] < 0) levels[w] = level + 1;
        }
    }
}
