#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>

#include "absl/strings/string_view.h"

// JSON from servers, models and projects, which keep to no schema. Nothing here throws.
namespace fixrunner::lenient {

// Whether it nests little enough to be copied and printed, which recurse.
bool IsShallow(const nlohmann::json& value, int levels = 64);

// Null unless the text is an object, nested no deeper than is safe to copy and print. Bytes that
// are not UTF-8 become U+FFFD.
nlohmann::json ParseObject(absl::string_view text);
// Bytes that are not UTF-8 become U+FFFD.
std::string Print(const nlohmann::json& value);

// Null, empty or zero if the member is absent or of another type, or `object` is no object.
const nlohmann::json& At(const nlohmann::json& object, const char* name);
const std::string& TextAt(const nlohmann::json& object, const char* name);
const nlohmann::json::array_t& ListAt(const nlohmann::json& object, const char* name);
int64_t CountAt(const nlohmann::json& object, const char* name);

}  // namespace fixrunner::lenient
