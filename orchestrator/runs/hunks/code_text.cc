#include "orchestrator/runs/hunks/code_text.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "orchestrator/ecosystems/c_like_source.h"
#include "orchestrator/ecosystems/go/source.h"
#include "orchestrator/ecosystems/node/source.h"
#include "orchestrator/ecosystems/python/source.h"
#include "orchestrator/ecosystems/rust/syntax.h"

namespace fixrunner::orchestrator {
namespace {

// By their extensions.
constexpr absl::string_view kPythonLike = "py pyw pyx pxd pxi";
constexpr absl::string_view kCLike =
    "c cc cpp cxx c++ h hh hpp hxx inl ipp tpp cu m mm java kt kts scala groovy cs swift dart zig "
    "sol proto";
constexpr absl::string_view kWithHashComments =
    "sh bash zsh fish bats ps1 rb rake pl pm r R jl ex exs nim cr tcl awk coffee cmake mk";
constexpr absl::string_view kOtherCode =
    "go rs php lua erl hs ml fs clj cljs el lisp scm rkt elm gleam d v pas f f90 s S asm y l inc "
    "sql bat vue svelte astro j2 jinja jinja2 ejs hbs erb pug tmpl";

absl::string_view ExtensionIn(absl::string_view path) {
  const absl::string_view name = BaseName(path);
  const size_t dot = name.rfind('.');
  return dot == name.npos ? "" : name.substr(dot + 1);
}

bool IsNameCharacter(char c) {
  return absl::ascii_isalnum(c) || c == '_' || c == '$' || (c & 0x80) != 0;
}

// For a mask that keeps the quotes of its literals, and is blank between them.
std::string WithLiteralsFilled(std::string mask, absl::string_view text) {
  for (size_t at = 0; at < mask.size(); ++at) {
    const bool is_raw = text.substr(at, 2) == "R\"" && mask.substr(at, 2) == "R ";
    const char quote = is_raw ? '"' : mask[at];
    const bool may_be_regex = quote == '/' && !absl::StrContains(" \t\r\n", text.substr(at + 1, 1));
    if (!may_be_regex && !absl::StrContains("\"'`", quote)) continue;
    const size_t end = mask.find_first_not_of(" \n", at + 1);
    if (end == mask.npos || mask[end] != quote) continue;
    mask.replace(at, end + 1 - at, end + 1 - at, '"');
    at = end;
  }
  return mask;
}

std::string WithoutDocstrings(std::string mask) {
  static const LazyRE2 kDocstring = {R"((?m)^[ \t]*[rRuU]?"+[ \t]*$)", RE2::Latin1};
  for (const Captures& found : EveryMatch(mask, *kDocstring)) {
    std::fill_n(&mask[OffsetOf(found[0], mask)], found[0].size(), ' ');
  }
  return mask;
}

// Where the language's rules are not known, only whole lines count as comments.
std::string MaskRoughly(absl::string_view text, bool has_hash_comments) {
  static const LazyRE2 kPart = {R"((?m)^[ \t]*#.*|("(?:[^"\\\n]|\\.)*"|'[^'\n]*'))", RE2::Latin1};
  std::string mask(text);
  for (const Captures& found : EveryMatch(text, *kPart)) {
    if (found[1].empty() && !has_hash_comments) continue;
    std::fill_n(&mask[OffsetOf(found[0], text)], found[0].size(), found[1].empty() ? ' ' : '"');
  }
  return mask;
}

std::string MaskOfLanguage(absl::string_view path, absl::string_view text) {
  const absl::string_view extension = ExtensionIn(path);
  if (IsAmong(extension, kPythonLike)) return WithoutDocstrings(MaskPython(text));
  if (IsAmong(extension, kCLike)) return WithLiteralsFilled(BlankedCode(text), text);
  if (IsJsPath(path)) return WithLiteralsFilled(std::string(JsSource(text).code()), text);
  // With cgo, comments hold C.
  if (extension == "go" && !absl::StrContains(text, "import \"C\"")) return MaskGo(text, '"');
  if (extension != "rs") {
    return MaskRoughly(text, extension.empty() || IsAmong(extension, kWithHashComments));
  }
  std::string mask = MaskRust(text);
  std::ranges::replace_if(mask, [](char c) { return c == '\x01' || c == '\x02'; }, ' ');
  return mask;
}

}  // namespace

bool IsCode(absl::string_view path, const File& file) {
  static const LazyRE2 kDeclarations = {R"(\.d\.[cm]?ts$)", RE2::Latin1};
  if (file.kind() == v1::FILE_KIND_SYMLINK || HasMatch(path, *kDeclarations)) return false;
  const auto is_among = std::bind_front(IsAmong, ExtensionIn(path));
  return IsJsPath(path) || absl::StartsWith(file.content(), "#!") ||
         std::ranges::any_of(std::array{kPythonLike, kCLike, kWithHashComments, kOtherCode},
                             is_among);
}

Names NamesIn(absl::string_view text) {
  Names names;
  for (auto at = text.begin(); at != text.end();) {
    const auto begin = std::find_if(at, text.end(), IsNameCharacter);
    at = std::find_if_not(begin, text.end(), IsNameCharacter);
    if (begin != at && !absl::ascii_isdigit(*begin)) names.emplace(begin, at);
  }
  return names;
}

CodeText::CodeText(absl::string_view path, absl::string_view text)
    : text_(text),
      is_python_(IsAmong(ExtensionIn(path), kPythonLike)),
      is_known_language_(is_python_ || IsJsPath(path) || IsAmong(ExtensionIn(path), kCLike) ||
                         IsAmong(ExtensionIn(path), "go rs")),
      mask_(MaskOfLanguage(path, text)) {
  static const LazyRE2 kDirective = {R"((?m)\A#!.*|^//go:.*)", RE2::Latin1};
  for (const Captures& found : EveryMatch(text, *kDirective)) {
    std::fill_n(&mask_[OffsetOf(found[0], text)], found[0].size(), '"');
  }
  for (size_t at = 0; at < text.size(); at = std::min(text.find('\n', at), text.size()) + 1) {
    starts_.push_back(at);
  }
  starts_.push_back(text.size());
  FindParents();
}

void CodeText::FindParents() {
  std::vector<std::pair<size_t, int>> open;  // Each with its indentation.
  for (int line = 0; line < lines(); ++line) {
    const absl::string_view mask = Mask(line, line + 1);
    const size_t indent = mask.find_first_not_of(" \t\r\n");
    // These go on with what an earlier line began, however they are indented.
    const bool goes_on = indent == mask.npos || absl::StrContains("){#", mask[indent]) ||
                         (line > 0 && mask_[starts_[line] - 1] == '"');
    while (!goes_on && !open.empty() && open.back().first >= indent) open.pop_back();
    parents_.push_back(open.empty() ? -1 : open.back().second);
    if (!goes_on) open.emplace_back(indent, line);
  }
}

std::string CodeText::Code(int begin, int end) const {
  std::string code(Mask(begin, end));
  const absl::string_view text = Text(begin, end);
  for (size_t at = 0; at < code.size(); ++at) {
    if (code[at] == '"') code[at] = text[at];
  }
  return code;
}

std::string CodeText::Essence(int begin, int end) const {
  std::string essence;
  size_t gap = starts_[begin];  // Where the space before `at` starts.
  for (size_t at = gap; at < starts_[end]; ++at) {
    if (absl::ascii_isspace(mask_[at])) continue;
    size_t first = at;
    while (first > gap && mask_[first - 1] != '\n') --first;
    if ((is_python_ || !is_known_language_) && (first == 0 || mask_[first - 1] == '\n')) {
      essence.append("\n").append(mask_, first, at - first);
    } else if (!is_known_language_) {
      essence.append(mask_, gap, at - gap);
    } else if (gap < at && !essence.empty() &&
               IsNameCharacter(essence.back()) == IsNameCharacter(text_[at]) &&
               !absl::StrContains("([{,;", essence.back()) &&
               !absl::StrContains(")]},;", text_[at])) {
      essence += ' ';
    }
    essence += text_[at];
    gap = at + 1;
  }
  return essence;
}

int CodeText::EndOfBlock(int line) const {
  int end = line + 1;
  while (end < lines() && parents_[end] >= line) ++end;
  return end;
}

absl::string_view CodeText::FunctionAt(int line) const {
  constexpr size_t kMaxHeadingBytes = 300;
  static const LazyRE2 kHeadings[] = {
      {R"(\b(?:def|fn|fun|sub|function\*?|func(?: \([^)]*\))?) +([\w$]+))", RE2::Latin1},
      {R"(([\w$]+) *[=:] *(?:async +)?(?:function\b|(?:\([^()]*\)[^=()]*|[\w$]+ *)=>))",
       RE2::Latin1},
      // A method, or a function of C's kin, which a call differs from by how its line ends.
      {R"(^[\w$\s<>\[\],:*&~@?]*?([\w$]+) *\((?:[^;={}]*\)[^;={}()]*\{.*|[^;={}]*[,)]|)\s*$)",
       RE2::Latin1}};
  const absl::string_view heading = Mask(line, line + 1).substr(0, kMaxHeadingBytes);
  for (const LazyRE2& pattern : kHeadings) {
    const std::optional<Captures> found = FirstMatch(heading, *pattern);
    if (found && !IsAmong((*found)[1], "if for while switch catch return function func match")) {
      const bool is_certain = &pattern != &kHeadings[2] || absl::StrContains(heading, '{');
      if (is_certain || EndOfBlock(line) > line + 1) return (*found)[1];
    }
    if (is_python_) break;
  }
  return "";
}

}  // namespace fixrunner::orchestrator
