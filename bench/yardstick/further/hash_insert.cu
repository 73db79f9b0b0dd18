// Inserts keys into an open-addressing table, and counts the distinct ones by their low bits.
KERNEL hash_insert(int n, uint mask, IN(uint) keys, OUT(uint) table, OUT(int) counts) {
    int i = GLOBAL_X;
    if (i >= n) return;
    uint key = keys[i], slot = (key * 2654435761u >> 7) & mask;
    while (true) {
        uint seen = atomicCAS(&table[slot], 0u, key);
        if (seen == 0) atomicAdd(&counts[key & 0xffff], 1);
        if (seen == 0 || seen == key) break;
        slot = (slot + 1) & mask;
    }
}
