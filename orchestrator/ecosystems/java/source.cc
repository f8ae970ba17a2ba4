#include "orchestrator/ecosystems/java/source.h"

#include "absl/strings/str_cat.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {

std::string JvmClassOf(absl::string_view path, absl::string_view source) {
  static const LazyRE2 kName = {R"(([^/.]+)\.(?:java|kt|groovy|scala)$)", RE2::Latin1};
  static const LazyRE2 kPackage = {R"((?m)^[ \t]*package\s+([\w.]+)[ \t]*(?:;|\r?$))", RE2::Latin1};
  const std::optional<Captures> name = FirstMatch(path, *kName);
  if (!name) return "";
  const std::optional<Captures> package = FirstMatch(source, *kPackage);
  return package ? absl::StrCat((*package)[1], ".", (*name)[1]) : std::string((*name)[1]);
}

JvmClasses::JvmClasses(const Tree& tree) {
  // A suite may be named for the class that it tests, which must stay open to a patch.
  static const LazyRE2 kMain = {"(^|/)src/main/", RE2::Latin1};
  for (const auto& [path, file] : tree) {
    if (HasMatch(path, *kMain)) continue;
    std::string name = JvmClassOf(path, file.content());
    if (!name.empty()) files_.emplace(std::move(name), path);
  }
}

absl::string_view JvmClasses::FileOf(absl::string_view name, absl::string_view near) const {
  const auto [first, last] = files_.equal_range(name.substr(0, name.find('$')));
  const auto best = std::ranges::max_element(first, last, {}, [&](const auto& entry) {
    return std::ranges::mismatch(near, entry.second).in1 - near.begin();
  });
  return best == last ? "" : best->second;
}

}  // namespace fixrunner::orchestrator
