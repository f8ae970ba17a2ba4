// Loaded through NODE_OPTIONS into each Node.js process of the test command. Every version of
// Node.js must be able to parse this file. The others are written for 12 and later.
"use strict";

if (parseInt(process.versions.node, 10) >= 12) require("./node_start.cjs");

// Tests see only the modules that they would see without us.
Object.keys(require.cache).forEach(function (file) {
  if (file.indexOf(__dirname + "/") === 0) delete require.cache[file];
});
