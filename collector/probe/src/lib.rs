//! Probes for the perfolio profiler.
