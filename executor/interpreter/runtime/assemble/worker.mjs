// node worker.mjs OUTPUT: the worker and add_wheels.mjs as one file each, and esbuild, which the
// worker and the executor run.

import { build } from "esbuild";
import { cpSync } from "node:fs";
import { join } from "node:path";

const [output] = process.argv.slice(2);
await build({
  entryPoints: { worker: "worker/main.mjs", add_wheels: "assemble/add_wheels.mjs" },
  outdir: output,
  outExtension: { ".js": ".mjs" },
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node18",
  alias: { esbuild: "./esbuild.cjs" },
  external: ["./esbuild.cjs"],
});

cpSync(`node_modules/@esbuild/linux-${process.arch}/bin/esbuild`, join(output, "esbuild"));
cpSync("node_modules/esbuild/lib/main.js", join(output, "esbuild.cjs"));
