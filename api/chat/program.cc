#include "api/chat/program.h"

#include <re2/re2.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "common/lenient_json.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner {
namespace {

using nlohmann::json;
using TextMap = google::protobuf::Map<std::string, std::string>;

constexpr size_t kMaxProgramBytes = 1 << 20;
constexpr size_t kMaxDependencies = 16;

// With no `:` or `/`, no leading `.` and no archive's ending, npm cannot take a version for a URL,
// a repository, an alias or a file.
absl::Status CheckDependency(const std::string& name, const std::string& version) {
  static const LazyRE2 kName = {R"((@[a-z0-9][\w.-]{0,99}/)?[A-Za-z0-9][\w.-]{0,99})"};
  static const LazyRE2 kVersion = {R"(([\w^~<>=*][\w^~<>=*|+. -]{0,99})?)"};
  static const LazyRE2 kArchive = {R"((?i)\.(tgz|tar|tar.gz)\b)"};
  if (!RE2::FullMatch(name, *kName)) {
    return Invalid("`dependencies`: ", Quoted(name), " is not the name of an npm package");
  }
  if (!RE2::FullMatch(version, *kVersion) || RE2::PartialMatch(version, *kArchive)) {
    return Invalid("`dependencies`: ", name,
                   " needs a version, range or tag from the registry, not ", Quoted(version));
  }
  return absl::OkStatus();
}

absl::Status ReadText(const json& value, absl::string_view name, std::string& text) {
  if (!value.is_string()) return Invalid("`", name, "` must be a string");
  text = value.get<std::string>();
  return absl::OkStatus();
}

// Numbers and booleans are taken as their text.
absl::Status ReadTextMap(const json& value, absl::string_view name, TextMap& map) {
  if (!value.is_object() || std::ranges::any_of(value, &json::is_structured)) {
    return Invalid("`", name, "` must be an object of strings");
  }
  for (const auto& [key, item] : value.items()) {
    if (!item.is_null()) map[key] = item.is_string() ? item.get<std::string>() : item.dump();
  }
  return absl::OkStatus();
}

absl::Status ReadBody(const json& value, v1::Program::Input& input) {
  if (value.is_string()) return ReadText(value, "input.body", *input.mutable_body());
  if (!lenient::IsShallow(value)) return Invalid("`input.body` nests too deeply");
  input.set_body(value.dump());
  const bool has_type = std::any_of(
      input.headers().begin(), input.headers().end(),
      [](const auto& header) { return absl::EqualsIgnoreCase(header.first, "content-type"); });
  if (!has_type) (*input.mutable_headers())["content-type"] = "application/json";
  return absl::OkStatus();
}

absl::Status ReadInput(const json& object, v1::Program::Input& input) {
  if (!object.is_object()) return Invalid("`input` must be an object");
  for (const auto& [key, value] : object.items()) {
    if (value.is_null() || key == "body") continue;
    if (key == "method") {
      RETURN_IF_ERROR(ReadText(value, "input.method", *input.mutable_method()));
    } else if (key == "path") {
      RETURN_IF_ERROR(ReadText(value, "input.path", *input.mutable_path()));
    } else if (key == "headers") {
      RETURN_IF_ERROR(ReadTextMap(value, "input.headers", *input.mutable_headers()));
    } else if (key == "query") {
      RETURN_IF_ERROR(ReadTextMap(value, "input.query", *input.mutable_query()));
    } else {
      return Invalid("`input` has no key ", Quoted(key),
                     ": it takes method, path, headers, query and body");
    }
  }
  const auto body = object.find("body");
  return body == object.end() || body->is_null() ? absl::OkStatus() : ReadBody(*body, input);
}

v1::Language LanguageOf(const json& value) {
  if (!value.is_string()) return v1::LANGUAGE_UNSPECIFIED;
  for (const v1::Language language : {v1::LANGUAGE_PYTHON, v1::LANGUAGE_JAVASCRIPT}) {
    if (value.get_ref<const std::string&>() == LanguageName(language)) return language;
  }
  return v1::LANGUAGE_UNSPECIFIED;
}

}  // namespace

absl::string_view LanguageName(v1::Language language) {
  return language == v1::LANGUAGE_PYTHON ? "python" : "javascript";
}

absl::Status CheckProgram(const v1::Program& program) {
  if (program.language() != v1::LANGUAGE_PYTHON && program.language() != v1::LANGUAGE_JAVASCRIPT) {
    return Invalid("`language` must be \"python\" or \"javascript\", which also takes TypeScript");
  }
  if (program.ByteSizeLong() > kMaxProgramBytes) {
    return absl::OutOfRangeError("the code and its input are over the limit of 1 MiB");
  }
  if (program.language() == v1::LANGUAGE_PYTHON) return absl::OkStatus();
  if (program.dependencies().size() > kMaxDependencies) {
    return Invalid("`dependencies` may name at most ", kMaxDependencies, " packages");
  }
  for (const auto& [name, version] : program.dependencies()) {
    RETURN_IF_ERROR(CheckDependency(name, version));
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::Program> ParseProgram(const json& arguments) {
  if (!arguments.is_object()) return Invalid("the arguments must be a JSON object");
  v1::Program program;
  for (const auto& [key, value] : arguments.items()) {
    if (key == "language") {
      program.set_language(LanguageOf(value));
    } else if (key == "code") {
      RETURN_IF_ERROR(ReadText(value, key, *program.mutable_code()));
    } else if (key == "dependencies") {
      if (!value.is_null())
        RETURN_IF_ERROR(ReadTextMap(value, key, *program.mutable_dependencies()));
    } else if (key == "input") {
      if (!value.is_null()) RETURN_IF_ERROR(ReadInput(value, *program.mutable_input()));
    } else {
      return Invalid("there is no argument ", Quoted(key),
                     ": there are language, code, dependencies and input");
    }
  }
  if (!arguments.contains("code")) return Invalid("`code` is required");
  if (program.language() == v1::LANGUAGE_PYTHON) program.clear_dependencies();
  RETURN_IF_ERROR(CheckProgram(program));
  return program;
}

}  // namespace fixrunner
