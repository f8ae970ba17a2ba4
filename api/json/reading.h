#pragma once

#include <google/protobuf/repeated_field.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <nlohmann/json.hpp>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "api/json/enum_names.h"
#include "fixrunner/v1/evaluation.pb.h"

namespace fixrunner::json {

// A value in a JSON document, or the absence of one. Reading it as a type that it does not have
// gives an empty result and records a problem, unless its top-level field already has one.
class Value {
 public:
  Value(const nlohmann::json& object, const std::string& key, std::string name,
        std::string& problem)
      : name_(std::move(name)), problem_(problem) {
    if (const auto member = object.find(key); member != object.end()) json_ = &*member;
  }

  // A whole object, whose keys are named by themselves.
  Value(const nlohmann::json& object, std::string& problem) : Value(&object, "", problem) {}

  explicit operator bool() const { return json_ != nullptr; }
  bool IsNull() const { return *this && json_->is_null(); }
  bool IsText() const { return *this && json_->is_string(); }
  bool IsObject() const { return *this && json_->is_object(); }
  bool IsTrue() const { return *this && json_->is_boolean() && json_->get<bool>(); }
  bool IsFalse() const { return *this && json_->is_boolean() && !json_->get<bool>(); }

  // Gives `holds`.
  bool Require(bool holds, absl::string_view rule) const {
    if (!holds && problem_.empty()) {
      problem_ = absl::StrCat(name_, " ", *this ? rule : "is required");
    }
    return holds;
  }

  Value operator[](const std::string& key) const {
    static const nlohmann::json kNothing;
    const bool is_object = Require(IsObject(), "must be an object");
    return {is_object ? *json_ : kNothing, key, absl::StrCat(name_, name_.empty() ? "" : ".", key),
            problem_};
  }

  std::string Text() const {
    return Require(*this && json_->is_string(), "must be a string") ? json_->get<std::string>()
                                                                    : "";
  }

  std::string TextOrNumber() const { return *this && json_->is_number() ? json_->dump() : Text(); }

  std::string NonEmptyText() const {
    std::string text = Text();
    Require(!text.empty(), "must not be empty");
    return text;
  }

  bool Flag() const {
    return Require(*this && json_->is_boolean(), "must be true or false") && json_->get<bool>();
  }

  // One that does not fit is clamped, which keeps it outside every field's range.
  int32_t Integer() const {
    const double number = *this && json_->is_number() ? json_->get<double>() : std::nan("");
    if (!Require(std::trunc(number) == number, "must be an integer")) return 0;
    using Limits = std::numeric_limits<int32_t>;
    return static_cast<int32_t>(std::clamp<double>(number, Limits::min(), Limits::max()));
  }

  template <typename Enum>
  Enum Choice() const {
    const std::optional<Enum> choice = ParseEnum<Enum>(Text());
    Require(choice.has_value(), "must be one of " + absl::StrJoin(EnumNames<Enum>(), ", "));
    return choice.value_or(Enum{});
  }

  // Stops at the first problem.
  void ForEach(const std::function<void(const Value&)>& read) const {
    if (!Require(*this && json_->is_array(), "must be an array")) return;
    for (size_t i = 0; i < json_->size() && problem_.empty(); ++i) {
      read(Value(&(*json_)[i], absl::StrCat(name_, "[", i, "]"), problem_));
    }
  }

  google::protobuf::RepeatedPtrField<std::string> Texts() const {
    google::protobuf::RepeatedPtrField<std::string> texts;
    ForEach([&](const Value& item) { texts.Add(item.Text()); });
    return texts;
  }

  google::protobuf::Map<std::string, std::string> TextsByName() const {
    google::protobuf::Map<std::string, std::string> texts;
    if (!Require(IsObject(), "must be an object")) return texts;
    for (const auto& member : json_->items()) texts[member.key()] = (*this)[member.key()].Text();
    return texts;
  }

 private:
  Value(const nlohmann::json* json, std::string name, std::string& problem)
      : json_(json), name_(std::move(name)), problem_(problem) {}

  const nlohmann::json* json_ = nullptr;
  std::string name_;
  std::string& problem_;
};

// The keys of a task that a suite file and the REST API spell alike.
inline void ReadTaskTerms(const Value& row, v1::EvalTask& task) {
  v1::NamedTests& tests = *task.mutable_tests();
  if (const Value value = row["instruction"]) task.set_instruction(value.Text());
  if (const Value value = row["issue"]) task.set_issue(value.Text());
  if (const Value value = row["targets"]) *tests.mutable_targets() = value.Texts();
  if (const Value value = row["mustStillPass"]) *tests.mutable_must_still_pass() = value.Texts();
  if (const Value value = row["protect"]) *task.mutable_protect() = value.Texts();
  if (const Value value = row["allow"]) *task.mutable_allow() = value.Texts();
  if (const Value value = row["junit"]) task.set_junit(value.Text());
}

}  // namespace fixrunner::json
