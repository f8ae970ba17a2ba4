// For a project whose scripts set NODE_OPTIONS, which drops the hooks: puts a `node` that adds them
// again at the front of the PATH of whatever this process starts, until a framework reports.
"use strict";

const { whenSpawning } = require("./node_patching.cjs");
const { isUnclaimed } = require("./node_report.cjs");

exports.prepare = () =>
  whenSpawning((proceed, _, options) => {
    if (isUnclaimed()) {
      options.envPairs = options.envPairs.map((pair) =>
        pair.replace(/^PATH=/, () => `PATH=${__dirname}/bin:`),
      );
    }
    return proceed();
  });
