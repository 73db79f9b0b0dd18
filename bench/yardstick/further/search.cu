// The first position in a sorted table that is not below each key.
KERNEL search(int n, int size, IN(int) table, IN(int) keys, OUT(int) positions) {
    int i = GLOBAL_X;
    if (i >= n) return;
    int key = keys[i], low = 0, high = size;
    while (low < high) {
        int middle = (low + high) / 2;
        if (table[middle] < key) low = middle + 1;
        else high = middle;
    }
    positions[i] = low;
}
