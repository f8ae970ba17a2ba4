#pragma once

#include <memory>
#include <string>
#include <vector>

#include "fixrunner/v1/run.pb.h"
#include "orchestrator/patches/format_diff.h"
#include "orchestrator/runs/hunks/code_text.h"

namespace fixrunner::orchestrator {

// A file that a change edits. Where it is absent, it is null and its text is empty.
struct EditedFile {
  std::string path;
  const File* old_file;
  const File* new_file;
  CodeText before;
  CodeText after;
};

struct SourceHunk {
  // Its state is passed over, or else not tried.
  v1::Hunk Message() const;

  std::shared_ptr<const EditedFile> file;
  LineEdit lines;
  bool changes_code = false;
};

// In the diff's order. The trees must outlive them.
std::vector<SourceHunk> HunksBetween(const Tree& before, const Tree& after);

// What takes these hunks of code, which are in that order, out of the tree that has them.
Change Undoing(const std::vector<const SourceHunk*>& hunks);

// Up to `limit` of those that change code, by their places. The files take turns.
std::vector<size_t> ChooseHunks(const std::vector<SourceHunk>& hunks, size_t limit);

// The names by which other code and a hunk may depend on each other.
struct HunkNames {
  explicit HunkNames(const SourceHunk& hunk);
  // Whether undoing one of the two may hide what undoing the other does.
  bool MayMask(const HunkNames& other) const;

  // The functions that it lies in, and what it defines or imports for use elsewhere.
  Names defined;
  // Those in it, and in the function around it.
  Names used;
};

}  // namespace fixrunner::orchestrator
