/* Thrust 1 includes this and uses none of it. The offline occupancy calculator is not provided. */
#pragma once
