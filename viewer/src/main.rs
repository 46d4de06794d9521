//! The viewer: one WebAssembly module that runs in the page, where it draws, and in a worker, where it computes.

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub fn run_page(_worker: web_sys::Worker) {}

#[wasm_bindgen]
pub fn run_worker() {}

fn main() {}
