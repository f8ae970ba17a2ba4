#include "orchestrator/ecosystems/node/source.h"

#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace fixrunner::orchestrator {
namespace {

// Replaces comments and the insides of literals with spaces.
class JsMasker {
 public:
  explicit JsMasker(absl::string_view text) : text_(text), code_(text) {}

  std::string Run() && {
    while (at_ < text_.size()) Step();
    return std::move(code_);
  }

 private:
  void Step() {
    const absl::string_view rest = text_.substr(at_);
    const char c = rest.front();
    if (absl::StartsWith(rest, "//")) return BlankTo(text_.find('\n', at_));
    if (absl::StartsWith(rest, "/*")) {
      return BlankTo(std::min(text_.find("*/", at_ + 2), text_.size()) + 2);
    }
    if (c == '"' || c == '\'' || (c == '/' && ExpectsValue())) {
      BlankLiteral(c);
    } else if (c == '`') {
      BlankTemplate();
    }
    if (!absl::ascii_isspace(c)) last_ = std::min(at_, text_.size() - 1);
    ++at_;
  }

  // Where a `/` starts a regular expression. `</` and `} />` belong to JSX.
  bool ExpectsValue() const {
    return last_ == text_.npos || absl::StrContains("(,=:[!&|?{;>+", text_[last_]) ||
           absl::EndsWith(text_.substr(0, last_ + 1), "return");
  }

  // Stops at the closing quote, or at the end of the line: JSX text may hold a lone apostrophe.
  void BlankLiteral(char quote) {
    size_t end = ++at_;
    for (bool in_class = false; end < text_.size() && text_[end] != '\n'; ++end) {
      const char c = text_[end];
      if (c == quote && !in_class) break;
      if (c == '\\') ++end;
      if (quote == '/' && (c == '[' || c == ']')) in_class = c == '[';
    }
    BlankTo(end);
  }

  // With its `${}`, which may hold templates in turn.
  void BlankTemplate() {
    std::string open = "`";
    size_t end = ++at_;
    for (; end < text_.size(); ++end) {
      const char c = text_[end];
      const bool in_text = open.back() == '`';
      if (c == '\\') {
        ++end;
      } else if (c == (in_text ? '`' : '}')) {
        open.pop_back();
        if (open.empty()) break;
      } else if (in_text ? c == '{' && text_[end - 1] == '$' : c == '{' || c == '`') {
        open += c;
      }
    }
    BlankTo(end);
  }

  void BlankTo(size_t end) {
    for (; at_ < std::min(end, text_.size()); ++at_) {
      if (code_[at_] != '\n') code_[at_] = ' ';
    }
  }

  const absl::string_view text_;
  std::string code_;
  size_t at_ = 0;
  size_t last_ = absl::string_view::npos;  // The last character of code that is no space.
};

// `names` is `a`, `* as a`, `{a, b as c}`, `{a, b: c}` or `a, {b}`.
void AddBindings(absl::string_view names, const JsBinding& source, std::vector<JsBinding>& into) {
  static const LazyRE2 kName = {R"((type\s+)?([\w$]+|\*)(?:(?:\s+as\s+|\s*:\s*)([\w$]+))?)"};
  const size_t brace = std::min(names.find('{'), names.size());
  for (const Captures& found : EveryMatch(names, *kName)) {
    if (!found[1].empty()) continue;
    const bool is_member = found[0].data() > names.data() + brace && found[2] != "default";
    into.push_back({std::string(found[3].empty() ? found[2] : found[3]), source.module,
                    is_member ? std::string(found[2]) : source.member});
  }
}

}  // namespace

bool IsJsPath(absl::string_view path) {
  static const LazyRE2 kExtension = {R"(\.([cm]?[jt]s|[jt]sx)$)"};
  return HasMatch(path, *kExtension);
}

JsSource::JsSource(absl::string_view text) : text_(text), code_(JsMasker(text).Run()) {
  in_braces_.reserve(code_.size());
  int64_t depth = 0;
  for (const char c : code_) {
    in_braces_.push_back(depth > 0);
    if (c == '{') ++depth;
    if (c == '}' && depth > 0) --depth;
  }
}

absl::string_view JsSource::Original(absl::string_view part) const {
  return part.empty() ? "" : text_.substr(part.data() - code_.data(), part.size());
}

size_t JsSource::EndOfBrackets(size_t opening) const {
  const char open = code_[opening];
  const char close = open == '{' ? '}' : open == '[' ? ']' : ')';
  int64_t depth = 0;
  for (size_t at = opening; at < code_.size(); ++at) {
    if (code_[at] == open) ++depth;
    if (code_[at] == close && --depth == 0) return at + 1;
  }
  return code_.size();
}

bool JsSource::IsTopLevel(absl::string_view part) const {
  return !in_braces_[part.data() - code_.data()];
}

std::vector<std::string> JsSource::Modules() const {
  static const LazyRE2 kImport = {R"((?:\brequire\s*\(|\bimport\s*\(?|\bfrom)\s*['"]( +)['"])"};
  std::vector<std::string> modules;
  for (const Captures& found : EveryMatch(code_, *kImport))
    modules.emplace_back(Original(found[1]));
  return modules;
}

std::vector<JsBinding> JsSource::Bindings() const {
  static const LazyRE2 kImport = {R"(\bimport\s*([\w$\s,*{}]+?)\s*\bfrom\s*['"]( +)['"])"};
  static const LazyRE2 kAssignment = {
      R"((?:\b(?:const|let|var|import)\b|,)\s*([\w$]+|\{[\w$\s,:]*\})\s*=\s*)"
      R"((?:(?:require|await import)\(\s*['"]( +)['"]\s*\)|([\w$]+))(?:\.([\w$]+))?[ \t]*(\(?))"};
  std::vector<JsBinding> bindings;
  for (const Captures& found : EveryMatch(code_, *kImport)) {
    if (absl::StartsWith(found[1], "type ")) continue;
    AddBindings(found[1], {.module = std::string(Original(found[2]))}, bindings);
  }
  std::map<std::string, JsBinding, std::less<>> known;
  size_t indexed = 0;
  for (const Captures& found : EveryMatch(code_, *kAssignment)) {
    for (; indexed < bindings.size(); ++indexed) {
      known.emplace(bindings[indexed].name, bindings[indexed]);
    }
    const auto alias = known.find(found[3]);
    const bool is_called = !found[5].empty();
    if (!IsTopLevel(found[0]) || is_called || (found[2].empty() && alias == known.end())) continue;
    JsBinding source = {.module = std::string(Original(found[2]))};
    if (found[2].empty()) source = alias->second;
    if (!found[4].empty() && found[4] != "default") source.member = std::string(found[4]);
    AddBindings(found[1], source, bindings);
  }
  return bindings;
}

bool JsSource::Declares(absl::string_view name) const {
  const RE2 declaration(
      absl::StrCat(R"(\b(const|let|var|function|import)\b\s*([\w$]+\s*,\s*)?(\{[^{}]*)?\b)", name,
                   R"(\b\s*[=(,;}f])"));
  return std::ranges::any_of(EveryMatch(code_, declaration),
                             [&](const Captures& found) { return IsTopLevel(found[0]); });
}

}  // namespace fixrunner::orchestrator
