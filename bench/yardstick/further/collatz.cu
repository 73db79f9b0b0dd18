// The steps that each number takes to reach 1.
KERNEL collatz(int n, OUT(int) steps) {
    int i = GLOBAL_X, count = 0;
    if (i >= n) return;
    for (ulong x = i + 1; x != 1; count++) x = x & 1 ? 3 * x + 1 : x >> 1;
    steps[i] = count;
}
