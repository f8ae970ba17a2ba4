#include "api/chat/program_files.h"

#include <re2/re2.h>

#include <set>

#include "absl/strings/str_cat.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner {
namespace {

constexpr size_t kMaxFileNameBytes = 255;

bool IsProgramFileName(const std::string& name) {
  static const LazyRE2 kCharacters = {R"([^/\\\p{Cc}]+)"};
  return name.size() <= kMaxFileNameBytes && name != "." && name != ".." &&
         RE2::FullMatch(name, *kCharacters);
}

}  // namespace

absl::Status CheckProgramFiles(const ProgramFiles& files) {
  if (files.size() > kMaxProgramFiles) {
    return absl::OutOfRangeError(absl::StrCat("there may be at most ", kMaxProgramFiles, " files"));
  }
  std::set<std::string> names;
  size_t bytes = 0;
  for (const v1::ProgramFile& file : files) {
    if (!IsProgramFileName(file.name())) {
      return Invalid(Quoted(file.name()), " cannot name a file: a name has 1 to ",
                     kMaxFileNameBytes, " bytes, and no slash, backslash or control character");
    }
    if (!names.insert(file.name()).second) {
      return Invalid("two files are named ", Quoted(file.name()));
    }
    bytes += file.content().size();
  }
  if (bytes > kMaxProgramFileBytes) {
    return absl::OutOfRangeError(absl::StrCat("the files are over the limit of ",
                                              kMaxProgramFileBytes >> 20, " MiB in all"));
  }
  return absl::OkStatus();
}

}  // namespace fixrunner
