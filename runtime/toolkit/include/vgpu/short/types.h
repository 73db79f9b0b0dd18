// The two types of one format. See define.h.
#pragma GCC system_header

struct __VGPU_OTHER;

struct __align__(2) __VGPU_ONE {
 protected:
  // Libraries derive from the type to read this by name.
  unsigned short __x;

 public:
  __VGPU_ONE() = default;
  __host__ __device__ constexpr __VGPU_ONE(const __VGPU_RAW_ONE& raw) : __x(raw.x) {}
  __VGPU_MEMBER explicit __VGPU_ONE(const __VGPU_OTHER& other);
  __VGPU_MEMBER __VGPU_ONE& operator=(const __VGPU_RAW_ONE& raw) { return __x = raw.x, *this; }
  __VGPU_MEMBER volatile __VGPU_ONE& operator=(const __VGPU_RAW_ONE& raw) volatile {
    __x = raw.x;
    return *this;
  }
  __VGPU_MEMBER volatile __VGPU_ONE& operator=(const volatile __VGPU_RAW_ONE& raw) volatile {
    __x = raw.x;
    return *this;
  }
  __VGPU_MEMBER operator __VGPU_RAW_ONE() const { return {__x}; }
  __VGPU_MEMBER operator __VGPU_RAW_ONE() const volatile { return {__x}; }

#ifdef __VGPU_CONVERSIONS
#define __VGPU_FROM(T, bits)                       \
  __VGPU_MEMBER __VGPU_ONE(T value) : __x(bits) {} \
  __VGPU_MEMBER __VGPU_ONE& operator=(T value) { return __x = bits, *this; }
#define __VGPU_TO(T)                                                              \
  __VGPU_MEMBER operator T() const {                                              \
    return __vgpu::to_integer<T>(__VGPU_FORMAT::widen(__x), __vgpu::toward_zero); \
  }
#define __VGPU_INTEGER(T) __VGPU_FROM(T, __VGPU_FORMAT::from_integer(value)) __VGPU_TO(T)
  __VGPU_FROM(float, __VGPU_FORMAT::narrow(value))
  __VGPU_FROM(double, __VGPU_FORMAT::narrow(__vgpu::to_odd(value)))
  __VGPU_TO(char) __VGPU_TO(signed char) __VGPU_TO(unsigned char)
  __VGPU_INTEGER(short) __VGPU_INTEGER(unsigned short)
  __VGPU_INTEGER(int) __VGPU_INTEGER(unsigned)
  __VGPU_INTEGER(long) __VGPU_INTEGER(unsigned long)
  __VGPU_INTEGER(long long) __VGPU_INTEGER(unsigned long long)
  __VGPU_MEMBER operator float() const { return __VGPU_FORMAT::widen(__x); }
  __host__ __device__ constexpr operator bool() const { return (__x & 0x7fff) != 0; }
#undef __VGPU_FROM
#undef __VGPU_TO
#undef __VGPU_INTEGER
#endif
};

struct __align__(4) __VGPU_TWO {
  __VGPU_ONE x, y;

  __VGPU_TWO() = default;
  __host__ __device__ constexpr __VGPU_TWO(const __VGPU_ONE& x, const __VGPU_ONE& y) : x(x), y(y) {}
  __host__ __device__ constexpr __VGPU_TWO(const __VGPU_RAW_TWO& raw)
      : x(__VGPU_RAW_ONE{raw.x}), y(__VGPU_RAW_ONE{raw.y}) {}
  __VGPU_MEMBER operator __VGPU_RAW_TWO() const { return __vgpu::same_bits<__VGPU_RAW_TWO>(*this); }
};
