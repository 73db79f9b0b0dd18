//! The device plugin.
