// node worker.mjs OUTPUT: the worker as one file, and esbuild, which it and the executor run.

import { build } from "esbuild";
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";

const [output] = process.argv.slice(2);
await build({
  entryPoints: ["worker/main.mjs"],
  outfile: join(output, "worker.mjs"),
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node18",
  external: ["esbuild"],
});

const binaries = `@esbuild/${process.platform}-${process.arch}`;
rmSync(join(output, "node_modules"), { recursive: true, force: true });
for (const part of ["esbuild/package.json", "esbuild/LICENSE.md", "esbuild/lib/main.js", binaries]) {
  cpSync(join("node_modules", part), join(output, "node_modules", part), { recursive: true });
}
