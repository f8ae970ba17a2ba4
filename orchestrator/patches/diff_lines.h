#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace fixrunner::orchestrator {

// A cursor over the lines of a diff, less what its journey added: a byte order mark, an indent, or
// a CR on each line.
class DiffLines {
 public:
  // FAILED_PRECONDITION: the text is UTF-16, or its lines end in CR alone.
  static absl::StatusOr<DiffLines> Split(absl::string_view text);

  bool Has(size_t ahead = 0) const { return next_ + ahead < lines_.size(); }
  // Without the LF. Empty past the end.
  absl::string_view Peek(size_t ahead = 0) const;
  void Skip(size_t count = 1) { next_ += count; }
  // Of the line that Peek gives, from 1.
  size_t Number(size_t ahead = 0) const { return next_ + ahead + 1; }

  // Call at a header line. If that ends in a CR, the CRs from here on are not the files' own.
  void LearnLineEnds();

  // Whether these begin there: `---` and `+++` lines and a hunk; a mail, or a commit in a log.
  bool AtNames(size_t ahead = 0) const;
  bool AtCommit(size_t ahead = 0) const;

 private:
  std::vector<absl::string_view> lines_;
  size_t next_ = 0;
  bool crlf_ = false;
};

}  // namespace fixrunner::orchestrator
