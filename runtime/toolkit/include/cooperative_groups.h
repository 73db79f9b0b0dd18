// Cooperative groups: threads that synchronise and exchange values, from a part of a warp to a grid.
#pragma once

#ifdef __CUDA__
#pragma clang system_header
#include "cooperative_groups/details/partition.h"
#endif
