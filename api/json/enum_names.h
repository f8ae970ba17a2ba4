#pragma once

#include <google/protobuf/generated_enum_reflection.h>

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

// The public name of an enum's value is its name in the .proto, in lower case and less the enum's
// prefix: VERDICT_NOT_FIXED is `not_fixed`. The unspecified value has none.

namespace fixrunner {
namespace internal {

std::string NameOf(const google::protobuf::EnumDescriptor& type, int number);
std::optional<int> NumberOf(const google::protobuf::EnumDescriptor& type, absl::string_view name);
std::vector<std::string> NamesOf(const google::protobuf::EnumDescriptor& type);

}  // namespace internal

// Empty for the unspecified value, and for one that this build does not know.
template <typename Enum>
std::string EnumName(Enum value) {
  return internal::NameOf(*google::protobuf::GetEnumDescriptor<Enum>(), value);
}

template <typename Enum>
std::optional<Enum> ParseEnum(absl::string_view name) {
  const auto number = internal::NumberOf(*google::protobuf::GetEnumDescriptor<Enum>(), name);
  if (!number) return std::nullopt;
  return static_cast<Enum>(*number);
}

// All that ParseEnum takes, in the order of the .proto.
template <typename Enum>
std::vector<std::string> EnumNames() {
  return internal::NamesOf(*google::protobuf::GetEnumDescriptor<Enum>());
}

}  // namespace fixrunner
