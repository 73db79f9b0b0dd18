"""What the native module raises, beside Python's own errors."""

import numpy as np


class Error(RuntimeError):
    """The device or its driver failed. After a kernel's fault, every later call raises this."""


class CompileError(Error):
    """The message holds the compiler's diagnostics."""


class CheckpointError(Error):
    """A checkpoint could not be saved, or is not this program's."""


class OutOfMemoryError(Error, MemoryError):
    """The device's memory is used up."""


class LinAlgError(np.linalg.LinAlgError):
    """A matrix is singular or not positive definite, or an iteration did not converge."""
