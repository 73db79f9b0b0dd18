// Edit distance of one pair of strings for each block, an anti-diagonal at a time.
#define LEN 128
KERNEL wavefront(IN(uchar) a, IN(uchar) b, OUT(int) distance) {
    SHARED int diagonals[3][LEN + 1];
    SHARED uchar second[LEN];
    int t = THREAD_X, row = t + 1;
    uchar mine = a[BLOCK_X * LEN + t];
    second[t] = b[BLOCK_X * LEN + t];
    if (t == 0) {
        diagonals[0][0] = 0;
        diagonals[1][0] = diagonals[1][1] = 1;
    }
    SYNC();
    for (int d = 2; d <= 2 * LEN; d++) {
        int now = d % 3, last = (d - 1) % 3, older = (d - 2) % 3, col = d - row;
        if (t == 0) diagonals[now][0] = d;
        if (col == 0) diagonals[now][row] = d;
        if (col >= 1 && col <= LEN) {
            int change = diagonals[older][row - 1] + (mine != second[col - 1]);
            diagonals[now][row] = min(change, min(diagonals[last][row - 1], diagonals[last][row]) + 1);
        }
        SYNC();
    }
    if (t == 0) distance[BLOCK_X] = diagonals[2 * LEN % 3][LEN];
}
