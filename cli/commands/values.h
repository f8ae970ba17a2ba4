#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "api/json/enum_names.h"
#include "common/status.h"
#include "common/text.h"

// Readers of flags' values. Their errors are INVALID_ARGUMENT and name the flag.

namespace fixrunner::cli {

// As in api/rules/command_line.h, with advice that can be pasted into a shell.
absl::StatusOr<std::vector<std::string>> SplitCommand(absl::string_view flag,
                                                      absl::string_view command);

// `0`, or a whole number and one of the units s, m, h, d and w.
absl::StatusOr<int64_t> ParseAgeSeconds(absl::string_view flag, absl::string_view text);

template <typename Enum>
absl::StatusOr<Enum> ParseChoice(absl::string_view flag, absl::string_view text) {
  if (const std::optional<Enum> value = ParseEnum<Enum>(text)) return *value;
  return Invalid(flag, " must be one of ", absl::StrJoin(EnumNames<Enum>(), ", "), ", not ",
                 Quoted(text));
}

}  // namespace fixrunner::cli
