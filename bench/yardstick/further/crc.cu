// The CRC-32 of each 61-byte record, through a table in shared memory.
KERNEL crc(int n, int length, IN(uint) table, IN(uchar) data, OUT(uint) out) {
    SHARED uint near[256];
    for (int k = THREAD_X; k < 256; k += BLOCK_DIM_X) near[k] = table[k];
    SYNC();
    int i = GLOBAL_X;
    if (i >= n) return;
    uint sum = 0xffffffffu;
    for (int k = 0; k < length; k++) sum = near[(sum ^ data[i * length + k]) & 255] ^ (sum >> 8);
    out[i] = ~sum;
}
