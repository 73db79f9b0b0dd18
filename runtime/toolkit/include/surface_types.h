/* Its types are with the rest of the runtime's. */
#pragma once

#include "driver_types.h"
