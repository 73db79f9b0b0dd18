/* Programs include this by name. What it declares comes with the runtime. */
#pragma once

#include "cuda_runtime.h"
