#pragma once

#include <map>
#include <optional>
#include <string>

#include "orchestrator/ecosystems/framework.h"

namespace fixrunner::orchestrator {

// The source files of a tree's Java, Kotlin, Groovy and Scala classes. The tree must outlive it.
class JvmClasses {
 public:
  explicit JvmClasses(const Tree& tree);

  // `name` is a class's whole name, and may go on to an inner class. Of several modules that have
  // it, the one nearest to the path `near` is taken. Empty if none has it.
  absl::string_view FileOf(absl::string_view name, absl::string_view near = "") const;

 private:
  std::multimap<std::string, absl::string_view, std::less<>> files_;
};

// The whole name of the class that a file is named for. Empty if it is no such source file.
std::string JvmClassOf(absl::string_view path, absl::string_view source);

// See Framework::WithControls.
std::optional<std::string> WithJavaControls(absl::string_view path, absl::string_view source,
                                            const NewControlName& new_name);

}  // namespace fixrunner::orchestrator
