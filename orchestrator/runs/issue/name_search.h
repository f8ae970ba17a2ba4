#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace fixrunner::orchestrator {

// A value that lacks one of these methods, or is of one of these types, is a wrong result.
inline constexpr absl::string_view kBuiltInNames =
    "NoneType bool int float str bytes list tuple dict set function generator coroutine "
    "map filter forEach reduce some every find includes indexOf join slice concat push pop sort "
    "keys values entries get has then catch finally next split trim replace match test startsWith "
    "endsWith toString toFixed toUpperCase toLowerCase toISOString getTime hasOwnProperty on pipe";

// In these two, `%` in a pattern stands for the name.
std::string WithName(const char* pattern, const std::string& name);
bool HasName(absl::string_view text, const char* pattern, const std::string& name);

// Those of the texts that have the name, or all of its words.
std::vector<std::string> HavingWordsOf(const std::string& name, std::vector<std::string> texts);

bool EndsWithPath(absl::string_view path, absl::string_view end);

}  // namespace fixrunner::orchestrator
