// Starts the viewer. This follows wasm-bindgen's glue in one script, which runs in the page and again in its worker.
/* global wasm_bindgen */

async function compileViewer() {
  const text = atob(document.getElementById("viewer-wasm").textContent);
  const gzipped = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) gzipped[i] = text.charCodeAt(i);
  const wasm = new Blob([gzipped]).stream().pipeThrough(new DecompressionStream("gzip"));
  return WebAssembly.compileStreaming(new Response(wasm, { headers: { "Content-Type": "application/wasm" } }));
}

async function startPage(script) {
  const worker = new Worker(URL.createObjectURL(new Blob([script], { type: "text/javascript" })));
  const module = await compileViewer();
  worker.postMessage(module);
  await wasm_bindgen({ module_or_path: module });
  wasm_bindgen.run_page(worker);
}

if (typeof document === "undefined") {
  self.onmessage = ({ data: module }) => {
    wasm_bindgen.initSync({ module });
    wasm_bindgen.run_worker();
  };
} else {
  startPage(document.currentScript.textContent).catch((error) => {
    document.getElementById("notice").textContent =
      `The viewer could not start: ${error}. The file may be damaged, or the browser may date from before 2023.`;
    document.body.dataset.state = "error";
  });
}
