// The whole device library, and the host headers that CUDA code may use without including them.
#pragma once
#pragma clang system_header

#include "device/arithmetic.h"
#include "device/atomic.h"
#include "device/atomic_ordered.h"
#include "device/atomic_scoped.h"
#include "device/bessel.h"
#include "device/cache.h"
#include "device/casts.h"
#include "device/classify.h"
#include "device/directed.h"
#include "device/dpx.h"
#include "device/erf.h"
#include "device/exact.h"
#include "device/exp.h"
#include "device/fast_math.h"
#include "device/gamma.h"
#include "device/hyperbolic.h"
#include "device/integer.h"
#include "device/inverse_trig.h"
#include "device/libc.h"
#include "device/log.h"
#include "device/minmax.h"
#include "device/norm.h"
#include "device/packed.h"
#include "device/pow.h"
#include "device/rounding.h"
#include "device/surface.h"
#include "device/sync.h"
#include "device/texture.h"
#include "device/trig.h"
#include "device/vector_float.h"
#include "device/vector_int.h"
#include "device/warp.h"

// These come second: <cmath>'s constexpr functions would otherwise claim the device side too.
#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <cmath>
#include <cstdlib>
#include <new>

#include "host_math.h"
