/* Another name that programs include the profiler annotations by. */
#pragma once

#include <nvtx3/nvToolsExt.h>
