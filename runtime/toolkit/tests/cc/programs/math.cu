// Checks the maths library against long double, within the bounds of the CUDA programming guide.
// As there, an error is the distance in ulps from the correctly rounded result.
// Usage: math [SAMPLES]
#include <stdint.h>

#include <limits>
#include <random>
#include <vector>

#include "check.h"

typedef long double Exact;
static int samples = 6000;

template <class R, class F> __global__ void apply(F f, const R* x, const R* y, R* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = f(x[i], y[i]);
}

template <class R, class F>
std::vector<R> evaluate(F f, const std::vector<R>& x, const std::vector<R>& y) {
  Buffer<R> dx(x), dy(y), out(x.size());
  apply<R><<<(x.size() + 127) / 128, 128>>>(f, dx, dy, out, x.size());
  return out.read();
}

template <class R> R draw(std::mt19937_64& random) {
  Exact unit = random() * 0x1p-63L - 1;
  const Exact spans[] = {1, 4, 12, 40, 180, 1100, 1e5, 4e9};
  switch (random() % 8) {
    case 0: {
      uint64_t bits = random();
      R any;
      memcpy(&any, &bits, sizeof any);
      return any - any == 0 ? any : 0;
    }
    case 1: return ldexpl(unit, -int(random() % 60));
    case 2: return int(random() % 6) - 2 + ldexpl(unit, -int(random() % 50));
    case 3: return roundl(unit * 40) / 2;
    case 4: return roundl(unit * spans[random() % 8]) * M_PI_2l;
    default: return unit * spans[random() % 8];
  }
}

// Every pair of special values, then seeded random ones.
template <class R> void make_inputs(std::vector<R>& x, std::vector<R>& y) {
  typedef std::numeric_limits<R> L;
  std::vector<R> special = {L::quiet_NaN()};
  for (R v : {R(0), R(0.5), R(1), R(2), R(3), L::denorm_min(), L::min(), L::max(), L::infinity()}) {
    special.insert(special.end(), {v, -v});
  }
  for (R a : special) {
    for (R b : special) x.push_back(a), y.push_back(b);
  }
  std::mt19937_64 random(1);
  for (int i = 0; i < samples; i++) x.push_back(draw<R>(random)), y.push_back(draw<R>(random));
}

template <class R> double ulps(R got, R want) {
  if (got != got || want != want) return got != got && want != want ? 0 : INFINITY;
  if (std::signbit(got) != std::signbit(want)) return INFINITY;
  uint64_t a = 0, b = 0;
  memcpy(&a, &got, sizeof got), memcpy(&b, &want, sizeof want);
  return a > b ? a - b : b - a;
}

// `slack` gives the absolute error that the guide allows instead, where it does.
template <class R, class F, class G, class S>
void measure(const char* name, int bound, F f, G reference, S slack) {
  std::vector<R> x, y;
  make_inputs(x, y);
  std::vector<R> got = evaluate<R>(f, x, y);
  double worst = 0;
  size_t at = 0;
  for (size_t i = 0; i < x.size(); i++) {
    R want = reference(x[i], y[i]);
    double error = fabsl(Exact(got[i]) - want) < slack(x[i], want) ? 0 : ulps(got[i], want);
    if (error > worst) worst = error, at = i;
  }
  printf("%-14s %-6s %g of %d ulp\n", name, sizeof(R) == 4 ? "float" : "double", worst, bound);
  if (worst > bound) {
    failures++;
    printf("FAILED at (%a, %a): got %a, want %a\n", x[at], y[at], got[at], R(reference(x[at], y[at])));
  }
}

#define MEASURE(R, name, bound, call, reference, slack)                    \
  measure<R>(name, bound, [] __device__(R x, R y) -> R { return call; },   \
             [](Exact x, Exact y) -> Exact { return reference; },          \
             [](Exact x, Exact want) -> Exact { return slack; })
#define BOTH(name, arguments, float_bound, double_bound, reference, slack) \
  MEASURE(float, #name, float_bound, name##f arguments, reference, slack); \
  MEASURE(double, #name, double_bound, name arguments, reference, slack)
#define UNARY(name, f, d) BOTH(name, (x), f, d, name##l(x), 0)
#define BINARY(name, f, d) BOTH(name, (x, y), f, d, name##l(x, y), 0)

static Exact exact_bessel_i(int n, Exact x) {
  if (!(fabsl(x) < 2000)) return x != x ? x : n ? x * INFINITY : INFINITY;
  Exact term = n ? x / 2 : 1, total = term;
  for (int k = 1; fabsl(term) > fabsl(total) * 1e-22L; k++) total += term *= x * x / 4 / k / (k + n);
  return total;
}

int main(int argc, char** argv) {
  if (argc > 1) samples = atoi(argv[1]);
  UNARY(exp, 2, 1); UNARY(exp2, 2, 1); UNARY(exp10, 2, 1); UNARY(expm1, 1, 1);
  UNARY(log, 1, 1); UNARY(log2, 1, 1); UNARY(log10, 2, 1); UNARY(log1p, 1, 1);
  UNARY(sin, 2, 2); UNARY(cos, 2, 2); UNARY(tan, 4, 2);
  UNARY(asin, 2, 2); UNARY(acos, 2, 2); UNARY(atan, 2, 2); BINARY(atan2, 3, 2);
  UNARY(sinh, 3, 2); UNARY(cosh, 2, 1); UNARY(tanh, 2, 1);
  UNARY(asinh, 3, 3); UNARY(acosh, 4, 3); UNARY(atanh, 3, 2);
  BINARY(pow, 4, 2); UNARY(cbrt, 1, 1); BINARY(hypot, 3, 2);
  UNARY(erf, 2, 2); UNARY(erfc, 4, 5); UNARY(tgamma, 5, 10);
  UNARY(round, 0, 0); UNARY(rint, 0, 0); UNARY(floor, 0, 0); UNARY(logb, 0, 0);
  BINARY(fmod, 0, 0); BINARY(remainder, 0, 0);
  MEASURE(float, "nextafter", 0, nextafterf(x, y), nextafterf(x, y), 0);
  MEASURE(double, "nextafter", 0, nextafter(x, y), nextafter(double(x), double(y)), 0);
  BOTH(ldexp, (x, y > -4e3 && y < 4e3 ? int(y) : 0), 0, 0, ldexpl(x, y > -4e3 && y < 4e3 ? int(y) : 0), 0);
  BOTH(rsqrt, (x), 2, 1, 1 / sqrtl(x), 0);
  BOTH(rcbrt, (x), 1, 1, 1 / cbrtl(x), 0);
  BOTH(rhypot, (x, y), 2, 1, 1 / hypotl(x, y), 0);
  BOTH(norm3d, (x, y, x), 3, 2, hypotl(hypotl(x, y), x), 0);
  BOTH(sinpi, (x), 1, 2, __vgpu::host_sinpi(x), 0);
  BOTH(cospi, (x), 1, 2, __vgpu::host_sinpi(0.5L - fabsl(remainderl(x, 2))), 0);
  BOTH(erfcx, (x), 4, 4, __vgpu::host_erfcx(x), 0);
  BOTH(erfinv, (x), 2, 5, copysignl(__vgpu::host_invert_erf(fabsl(x), 1 - fabsl(x)), x), 0);
  BOTH(erfcinv, (x), 4, 6, __vgpu::host_erfcinv(x), 0);
  BOTH(normcdf, (x), 5, 5, erfcl(-x * M_SQRT1_2l) / 2, 0);
  BOTH(normcdfinv, (x), 5, 8, 0 - M_SQRT2l * __vgpu::host_erfcinv(2 * x), 0);
  BOTH(cyl_bessel_i0, (x), 6, 6, exact_bessel_i(0, x), 0);
  BOTH(cyl_bessel_i1, (x), 6, 6, exact_bessel_i(1, x), 0);
  // The guide gives no bound among the zeros on the negative axis.
  BOTH(lgamma, (x), 6, 4, lgammal(x), x > -23.0001 && x < -2.2637 ? 1e-15 : 0);
  BOTH(j0, (x), 9, 7, j0l(x), fabsl(x) < 8 ? 0 : 5e-12);
  BOTH(j1, (x), 9, 7, j1l(x), fabsl(x) < 8 ? 0 : 5e-12);
  BOTH(y0, (x), 9, 7, y0l(x), fabsl(x) < 8 ? 0 : 5e-12);
  BOTH(y1, (x), 9, 7, y1l(x), fabsl(x) < 8 ? 0 : 5e-12);
  BOTH(jn, (128, x), 1, 1, jnl(128, x), 5e-12);
  BOTH(yn, (5, x), 14, 14, ynl(5, x), x > 5 ? 5e-12 : 0);
  return finish();
}
