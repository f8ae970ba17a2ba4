#pragma once

#include <string>

#include "orchestrator/ecosystems/ecosystem.h"

// Where in a source its projects are. Folders are given from the source's root, which is empty.

namespace fixrunner::orchestrator {

// Each folder is the one before it, or lies above that.
struct Layout {
  // Where commands run.
  std::string directory;
  // The nearest folder with a manifest, or else `directory`.
  std::string project;
  // The workspace that the project is a member of, or else `project`. Ecosystems see it as the
  // root.
  std::string root;
};

Layout LayoutOf(const Tree& source, const std::string& directory);

// The ecosystem's manifests that lie directly in the folder, by their paths.
Words ManifestsIn(const Tree& source, absl::string_view folder, const Ecosystem& ecosystem);
bool HasManifest(const Tree& source, absl::string_view folder);

// The project as if it stood alone: with its workspace's lockfile and the nearest toolchain pins.
Tree AsLoneProject(const Tree& source, const Layout& layout);
// The layout's root, with the toolchain pins that are nearest to its directory.
Tree RootWithPins(const Tree& source, const Layout& layout);

// Whether the path lies in a folder of examples, fixtures or other people's code.
bool IsAside(absl::string_view path);

// The outermost folders below the root that have a manifest, and are not aside.
Words ProjectsBelow(const Tree& source);

}  // namespace fixrunner::orchestrator
