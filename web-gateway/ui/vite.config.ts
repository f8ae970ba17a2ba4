import react from "@vitejs/plugin-react";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { defineConfig, type Plugin } from "vite";
import { parse } from "yaml";

const path = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));

const ENTITY_DECODER = "decode-named-character-reference";

const openApiAsJson: Plugin = {
  name: "openapi-as-json",
  generateBundle() {
    const source = JSON.stringify(parse(readFileSync(path("../openapi.yaml"), "utf8")));
    this.emitFile({ type: "asset", fileName: "openapi.json", source });
  },
};

export default defineConfig({
  plugins: [react(), openApiAsJson],
  resolve: {
    alias: {
      "@": path("src"),
      // Its build for browsers sets innerHTML, which the Content-Security-Policy forbids.
      [ENTITY_DECODER]: path(`node_modules/${ENTITY_DECODER}/index.js`),
    },
  },
  build: {
    target: "es2022",
    // The Content-Security-Policy allows no data: URL.
    assetsInlineLimit: 0,
    // One small sheet keeps the order of rules the same, whichever page was opened first.
    cssCodeSplit: false,
    rollupOptions: {
      output: {
        // The gateway ignores the letter case of a path.
        hashCharacters: "base36",
        // A smaller one costs more in its request than it saves.
        experimentalMinChunkSize: 3000,
      },
    },
  },
  // The Host header stays the browser's, or the gateway would take it for another origin.
  server: { proxy: { "/api": { target: "http://127.0.0.1:8787", changeOrigin: false } } },
});
