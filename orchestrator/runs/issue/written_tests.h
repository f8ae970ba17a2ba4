#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "fixrunner/v1/run.pb.h"
#include "orchestrator/trees/tree.h"

namespace fixrunner::orchestrator {

// The new files of `offered` that are no code, and that the lines which `tests` add name.
Change DataNamedBy(const Change& tests, const Tree& source, const Change& offered);

// Reads the tests that an engine wrote for a bug report, for signs that they fail for another
// reason than the bug. It runs nothing. Each sign is a sentence, and is empty if there is none.
// docs/bug-reports.md lists them.
class WrittenTests {
 public:
  // `tested` is the source with the tests. `is_test` says which of the source's files are not the
  // project's own code. The trees must outlive it.
  WrittenTests(std::string report, const Tree& source, const Tree& tested,
               const std::function<bool(absl::string_view path)>& is_test);

  std::string SignInFailure(const v1::TestResult& failure) const;
  // `set_aside` are the paths whose edits were offered with the tests, and thrown away.
  std::string SignOfLostFile(absl::string_view error,
                             const std::vector<std::string>& set_aside) const;
  std::string SignOfReadingSource() const;
  // `fixed` is `tested` with a fix that makes the tests pass.
  std::string SignInFix(const Tree& fixed) const;

  // Whether the error says that a name is missing which the report asks for. In a compiled language
  // no test of such a name can load.
  bool LacksWhatIsAskedFor(absl::string_view error) const;
  // Whether they might read a file's text in a way that SignOfReadingSource does not see.
  bool MayReadFiles() const;

 private:
  struct Missing;
  enum class Blame { kProject, kAskedFor, kTest };

  std::vector<Missing> MissingIn(absl::string_view error) const;
  Blame BlameFor(const Missing& missing) const;
  Blame BlameForMember(const Missing& missing) const;
  Blame BlameForArguments(const Missing& missing) const;
  Blame BlameForUnbound(const std::string& name) const;
  Blame BlameForModule(const std::string& path) const;
  std::string SignInBody(const v1::TestResult& failure) const;
  std::string SourceFileRead() const;
  bool IsSourceFile(absl::string_view folder, absl::string_view name, absl::string_view line) const;

  bool AsksFor(const std::string& name) const;
  bool WishesFor(const std::string& name) const;
  bool SourceKnows(const std::string& name) const;
  // In the next three, `%` in a pattern stands for the name.
  bool InSource(const std::string& name, const char* pattern = R"(\b%\b)") const;
  bool Imports(const std::string& name) const;
  bool Binds(const std::string& name) const;

  const std::string report_;
  // Its sentences that wish for something that is not there yet.
  const std::vector<std::string> wishes_;
  const Tree& tested_;
  // The project's own code, without the tests.
  Tree code_;
  // The lines that the tests add, without comments.
  std::string added_;
  // The whole files that have them, without comments or strings.
  std::string files_;
  std::set<std::string> paths_;
};

}  // namespace fixrunner::orchestrator
