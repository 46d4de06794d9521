//! `libperfolio.a`: the probe crate and the standard library in one archive, for C and C++ programs.

extern crate perfolio_probe;
