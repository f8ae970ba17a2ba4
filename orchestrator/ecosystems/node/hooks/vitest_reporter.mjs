// Vitest takes a reporter only as a module's default export. It would load a second copy of a file
// that is imported, so the hook is required.
import { createRequire } from "node:module";

export default createRequire(import.meta.url)("./vitest.hook.cjs").Reporter;
