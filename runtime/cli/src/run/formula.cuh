// Random numbers for formulas. Each depends only on a seed and its own number, so that any thread
// or shard can make any of them. The mixer is SplitMix64's.
namespace formula {
__device__ inline unsigned long long mixed(unsigned long long z) {
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ull;
    z = (z ^ z >> 27) * 0x94d049bb133111ebull;
    return z ^ z >> 31;
}
__device__ inline unsigned long long bits(unsigned long long seed, unsigned long long n) {
    return mixed(mixed(seed) + (n + 1) * 0x9e3779b97f4a7c15ull);
}
__device__ inline double uniform(unsigned long long seed, unsigned long long n) {
    return (long long)(bits(seed, n) >> 11) * 0x1p-53;
}
// Box and Muller's transform.
__device__ inline double normal(unsigned long long seed, unsigned long long n) {
    unsigned long long first = bits(seed, n);
    double radius = (long long)((first >> 11) + 1) * 0x1p-53;
    double turn = (long long)(mixed(first + 0x9e3779b97f4a7c15ull) >> 11) * 0x1p-53;
    return sqrt(-2 * log(radius)) * cospi(2 * turn);
}
// A formula's `uniform(seed)` and `normal(seed)`, which are the numbers for its own element.
struct Draws {
    long long element;
    __device__ double uniform(unsigned long long seed) const { return formula::uniform(seed, element); }
    __device__ double normal(unsigned long long seed) const { return formula::normal(seed, element); }
    __device__ double uniform(unsigned long long seed, unsigned long long n) const { return formula::uniform(seed, n); }
    __device__ double normal(unsigned long long seed, unsigned long long n) const { return formula::normal(seed, n); }
};
}
