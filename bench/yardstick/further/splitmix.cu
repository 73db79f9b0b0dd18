// Rounds of a 64-bit hash, then a remainder by a prime.
KERNEL splitmix(int n, int rounds, uint prime, IN(uint) seeds, OUT(uint) out) {
    int i = GLOBAL_X;
    if (i >= n) return;
    ulong z = seeds[i];
    for (int r = 0; r < rounds; r++) {
        z += 0x9e3779b97f4a7c15ul;
        z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ul;
        z = (z ^ (z >> 27)) * 0x94d049bb133111ebul;
        z ^= z >> 31;
    }
    out[i] = (uint)(z % prime);
}
