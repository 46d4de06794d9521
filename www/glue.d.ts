// What boot.js uses of wasm-bindgen's glue.
declare const wasm_bindgen: {
  (options: { module_or_path: WebAssembly.Module }): Promise<unknown>;
  initSync(options: { module: WebAssembly.Module }): unknown;
  run_page(worker: Worker): void;
  run_worker(): void;
};
