// For a run of only some tests, which cannot meet thresholds that were set for all of them.
"use strict";

const { whenLoaded, wrap } = require("./node_patching.cjs");

exports.prepare = () => {
  whenLoaded(/\/node_modules\/nyc\/index\.js$/, (Nyc) =>
    wrap(Nyc.prototype, "checkCoverage", async () => {}),
  );
  whenLoaded(/\/node_modules\/c8\/lib\/commands\/check-coverage\.js$/, (command) =>
    wrap(command, "checkCoverages", async () => {}),
  );
};
