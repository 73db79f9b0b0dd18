//! cudart
