#include "common/lenient_json.h"

#include <algorithm>

#include "common/text.h"

namespace fixrunner::lenient {
namespace {

using nlohmann::json;

constexpr int kMaxDepth = 100;
// So that sums of counts cannot overflow.
constexpr double kMaxCount = 1e12;

}  // namespace

bool IsShallow(const json& value, int levels) {
  if (!value.is_structured()) return true;
  return levels > 0 &&
         std::ranges::all_of(value, [&](const json& item) { return IsShallow(item, levels - 1); });
}

json ParseObject(absl::string_view text) {
  json value = json::parse(ToValidUtf8(text), nullptr, /*allow_exceptions=*/false);
  if (!value.is_object() || !IsShallow(value, kMaxDepth)) return nullptr;
  return value;
}

std::string Print(const json& value) {
  return value.dump(-1, ' ', /*ensure_ascii=*/false, json::error_handler_t::replace);
}

const json& At(const json& object, const char* name) {
  static const json kNull;
  const auto found = object.find(name);
  return found == object.end() ? kNull : *found;
}

const std::string& TextAt(const json& object, const char* name) {
  static const std::string kEmpty;
  const json& value = At(object, name);
  return value.is_string() ? value.get_ref<const std::string&>() : kEmpty;
}

const json::array_t& ListAt(const json& object, const char* name) {
  static const json::array_t kEmpty;
  const json& value = At(object, name);
  return value.is_array() ? value.get_ref<const json::array_t&>() : kEmpty;
}

int64_t CountAt(const json& object, const char* name) {
  const json& value = At(object, name);
  if (!value.is_number()) return 0;
  return static_cast<int64_t>(std::clamp(value.get<double>(), 0.0, kMaxCount));
}

}  // namespace fixrunner::lenient
