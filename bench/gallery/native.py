"""Builds native.cpp beside the peers, and calls into shared libraries."""

import ctypes
import functools
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np


@functools.cache
def library() -> ctypes.CDLL:
    source, built = Path(__file__).with_suffix(".cpp"), Path(sys.prefix, "lib/native.so")
    if not built.exists() or built.stat().st_mtime < source.stat().st_mtime:
        headers = Path(sysconfig.get_path("platlib"), "include")
        flags = "-O3 -march=native -shared -fPIC -Wno-deprecated-declarations".split()
        links = "-llz4 -lcrypto -lIPSec_MB".split()
        subprocess.run(["g++", *flags, f"-I{headers}", source, "-o", built, *links], check=True)
    return ctypes.CDLL(str(built))


def call(function: str, *args: object) -> int:
    """Arrays go as pointers."""
    values = (a.ctypes.data if isinstance(a, np.ndarray) else a for a in args)
    return int(getattr(library(), function)(*map(ctypes.c_long, values)))  # type: ignore[arg-type]
