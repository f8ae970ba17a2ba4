#include "orchestrator/ecosystems/rust/syntax.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace fixrunner::orchestrator {
namespace {

constexpr char kOuterDoc = '\x01';
constexpr char kInnerDoc = '\x02';
constexpr absl::string_view kSpace = " \t\r\n";
// Names are looked for this far, which keeps the work on any input linear.
constexpr size_t kMaxHeadBytes = 400;

size_t EndOfComment(absl::string_view source, size_t at) {
  if (source[at + 1] == '/') return std::min(source.find('\n', at), source.size());
  for (int depth = 0; at < source.size(); ++at) {
    const absl::string_view pair = source.substr(at, 2);
    if (pair == "*/" && --depth == 0) return at + 2;
    if (pair == "/*") ++depth;
    if (pair == "/*" || pair == "*/") ++at;
  }
  return source.size();
}

char FillerOfComment(absl::string_view comment) {
  if (comment.substr(2, 1) == "!") return kInnerDoc;
  const bool is_doc = comment.size() > 2 && comment[2] == comment[1] &&
                      comment.substr(3, 1) != comment.substr(1, 1) && comment != "/**/";
  return is_doc ? kOuterDoc : ' ';
}

size_t EndOfString(absl::string_view source, size_t at) {
  const size_t before = source.substr(0, at).find_last_not_of('#');
  if (before != source.npos && source[before] == 'r') {
    const std::string close = "\"" + std::string(at - before - 1, '#');
    const size_t end = source.find(close, at + 1);
    return end == source.npos ? source.size() : end + close.size();
  }
  for (++at; at < source.size(); ++at) {
    if (source[at] == '"') return at + 1;
    if (source[at] == '\\') ++at;
  }
  return source.size();
}

// The `'` of a lifetime or a label counts as a literal by itself.
size_t EndOfCharacter(absl::string_view source, size_t at) {
  static const LazyRE2 kCharacter = {R"(^'([^\\]|\\.[^']*|[\x80-\xff]+)')", RE2::Latin1};
  const std::optional<Captures> match = FirstMatch(source.substr(at, 16), *kCharacter);
  return at + (match ? match->front().size() : 1);
}

size_t SkipSpace(absl::string_view masked, size_t at) {
  return std::min(masked.find_first_not_of(kSpace, at), masked.size());
}

// One past the bracket that closes the one at `at`.
size_t EndOfBrackets(absl::string_view masked, size_t at) {
  for (int depth = 0; at < masked.size(); ++at) {
    if (absl::StrContains("([{", masked[at])) ++depth;
    if (absl::StrContains(")]}", masked[at]) && --depth == 0) return at + 1;
  }
  return masked.size();
}

std::string WithoutSpace(absl::string_view text) {
  std::string result(text);
  std::erase_if(result, [](char c) { return absl::StrContains(kSpace, c); });
  return result;
}

// The keyword and the name of an item. No value for a field, a variant or an expression.
std::optional<Captures> HeadAt(absl::string_view masked, size_t at) {
  static const LazyRE2 kHead = {
      R"(^(?:(?:pub\s*\([^)]*\)|pub|default|const|async|unsafe|extern\s*"*)\s*)*)"
      R"((fn|mod|struct|enum|union|trait|impl|type|const|static|use|let|crate|macro_rules)\b)"
      R"([\s!]*(?:mut\s+)?([\w#\x80-\xff]*))",
      RE2::Latin1};
  return FirstMatch(masked.substr(at, kMaxHeadBytes), *kHead);
}

bool IsTestAttribute(absl::string_view attribute) {
  static const LazyRE2 kTest = {
      R"(^\[((\w*::)*(test|rstest|test_case|bench|quickcheck|proptest|wasm_bindgen_test)[(\]]|)"
      R"(cfg\((doc)?test,?\)|cfg\(all\((([^()]|\([^()]*\))*,)?test[,)]|cfg_attr\(.*,test\)))",
      RE2::Latin1};
  return FirstMatch(WithoutSpace(attribute), *kTest).has_value();
}

// The fenced blocks that rustdoc compiles.
std::vector<std::string> ExamplesIn(absl::string_view comment) {
  static const LazyRE2 kFence = {R"(^(?:```+|~~~+)\s*(.*))", RE2::Latin1};
  static const LazyRE2 kRust = {R"(^$|rust|should_panic|no_run|compile_fail|edition)", RE2::Latin1};
  std::vector<std::string> examples;
  bool in_block = false;
  bool is_rust = false;
  for (absl::string_view line : absl::StrSplit(comment, '\n')) {
    line = absl::StripAsciiWhitespace(
        line.substr(std::min(line.find_first_not_of(" \t/*!"), line.size())));
    const std::optional<Captures> fence = FirstMatch(line, *kFence);
    if (fence && !in_block) {
      is_rust = FirstMatch((*fence)[1], *kRust) && !absl::StrContains(line, "ignore");
      if (is_rust) examples.emplace_back();
    }
    in_block ^= fence.has_value();
    if (in_block && is_rust) absl::StrAppend(&examples.back(), line, "\n");
  }
  return examples;
}

class Outliner {
 public:
  explicit Outliner(absl::string_view source) : source_(source), masked_(MaskRust(source)) {}

  RustOutline Run() && {
    for (size_t at = 0; at < masked_.size();) at = Step(at);
    return std::move(outline_);
  }

 private:
  struct Scope {
    std::string modules;
    // The modules, types and traits around.
    std::string owner;
  };

  size_t Step(size_t at) {
    const char c = masked_[at];
    if (c == kInnerDoc) return ReadInnerDoc(at);
    if (c == kOuterDoc || AttributeAt(at)) return ReadPrefixed(at);
    if (c == '{') Enter(at);
    if (c == '}' && scopes_.size() > 1) scopes_.pop_back();
    if (c == '{' || c == '}' || c == ';') statement_ = at + 1;
    if (c == '#' && masked_.compare(at, 3, "#![") == 0) {
      return statement_ = EndOfBrackets(masked_, at + 2);
    }
    return at + 1;
  }

  // Where the `[` of an outer attribute is.
  std::optional<size_t> AttributeAt(size_t at) const {
    if (masked_[at] != '#') return std::nullopt;
    const size_t bracket = SkipSpace(masked_, at + 1);
    return masked_[bracket] == '[' ? std::optional(bracket) : std::nullopt;
  }

  void Enter(size_t brace) {
    static const LazyRE2 kGenerics = {R"(<[^<>]*>|\bwhere\b(?s:.*))", RE2::Latin1};
    Scope scope = scopes_.back();
    const size_t start = SkipSpace(masked_, statement_);
    const std::optional<Captures> head = HeadAt(absl::string_view(masked_).substr(0, brace), start);
    if (head && scope.owner.size() < kMaxHeadBytes) {
      std::string name((*head)[2]);
      if ((*head)[1] == "mod") absl::StrAppend(&scope.modules, name, "/");
      if ((*head)[1] == "impl") {
        name = masked_.substr(start, std::min(brace - start, kMaxHeadBytes));
        while (RE2::GlobalReplace(&name, *kGenerics, "") > 0) continue;
      }
      absl::StrAppend(&scope.owner, WithoutSpace(name), "::");
    }
    scopes_.push_back(std::move(scope));
  }

  size_t ReadInnerDoc(size_t begin) {
    size_t end = begin;
    for (size_t at = begin; masked_[at] == kInnerDoc; at = SkipSpace(masked_, end)) {
      end = std::min(masked_.find_first_not_of(kInnerDoc, at), masked_.size());
    }
    AddDocumentation("!", begin, end);
    return statement_ = end;
  }

  // Something that starts with attributes or doc comments.
  size_t ReadPrefixed(size_t begin) {
    bool is_test = false;
    std::optional<size_t> doc_begin;
    size_t doc_end = 0;
    size_t at = begin;
    for (;; at = SkipSpace(masked_, at)) {
      if (const std::optional<size_t> bracket = AttributeAt(at)) {
        at = EndOfBrackets(masked_, *bracket);
        is_test |= IsTestAttribute(absl::string_view(masked_).substr(*bracket, at - *bracket));
      } else if (masked_[at] == kOuterDoc) {
        doc_begin = doc_begin.value_or(at);
        at = doc_end = std::min(masked_.find_first_not_of(kOuterDoc, at), masked_.size());
      } else {
        break;
      }
    }
    if (is_test) return statement_ = ReadTest(begin, at);
    if (doc_begin) AddDocumentation(NameAt(at), *doc_begin, doc_end);
    return statement_ = at;
  }

  size_t ReadTest(size_t begin, size_t head) {
    const size_t end = EndOfRustItem(masked_, head);
    outline_.tests.push_back({.modules = scopes_.back().modules,
                              .name = NameAt(head),
                              .text = source_.substr(begin, end - begin),
                              .is_top_level = scopes_.size() == 1});
    return end;
  }

  std::string NameAt(size_t at) const {
    const std::optional<Captures> head = HeadAt(masked_, at);
    if (head && (*head)[1] != "impl" && (*head)[1] != "use") {
      return absl::StrCat((*head)[1], " ", (*head)[2]);
    }
    const absl::string_view text = absl::string_view(masked_).substr(at, kMaxHeadBytes);
    return WithoutSpace(text.substr(0, text.find_first_of("{};,")));
  }

  void AddDocumentation(absl::string_view name, size_t begin, size_t end) {
    const absl::string_view text = source_.substr(begin, end - begin);
    outline_.documentation.push_back(
        {absl::StrCat(scopes_.back().owner, name), text, ExamplesIn(text)});
  }

  const absl::string_view source_;
  const std::string masked_;
  std::vector<Scope> scopes_ = {Scope{}};
  // Where the current item or statement starts, after its attributes.
  size_t statement_ = 0;
  RustOutline outline_;
};

}  // namespace

std::string MaskRust(absl::string_view source) {
  std::string masked;
  masked.reserve(source.size());
  while (masked.size() < source.size()) {
    const size_t at = masked.size();
    const absl::string_view pair = source.substr(at, 2);
    if (pair == "//" || pair == "/*") {
      const size_t end = EndOfComment(source, at);
      masked.resize(end, FillerOfComment(source.substr(at, end - at)));
    } else if (source[at] == '"') {
      masked.resize(EndOfString(source, at), '"');
    } else if (source[at] == '\'') {
      masked.resize(EndOfCharacter(source, at), '"');
    } else {
      masked += source[at] == kOuterDoc || source[at] == kInnerDoc ? ' ' : source[at];
    }
  }
  return masked;
}

size_t EndOfRustItem(absl::string_view masked, size_t at) {
  static const LazyRE2 kEndsAtSemicolon = {"type|const|static|use|let"};
  const std::optional<Captures> head = HeadAt(masked, at);
  const bool may_end_at_brace =
      !head || !RE2::FullMatch(std::string((*head)[1]), *kEndsAtSemicolon);
  for (int angles = 0; at < masked.size();) {
    const char c = masked[at];
    if (c == ';' || (c == ',' && !head && angles <= 0)) return at + 1;
    if (absl::StrContains(")]}", c)) return at;
    if (c == '<') ++angles;
    if (c == '>' && angles > 0) --angles;
    at = absl::StrContains("([{", c) ? EndOfBrackets(masked, at) : at + 1;
    if (c != '{' || !may_end_at_brace) continue;
    const absl::string_view rest = masked.substr(SkipSpace(masked, at));
    const bool goes_on = !head && (absl::StartsWith(rest, "else") || rest.substr(0, 1) == "," ||
                                   rest.substr(0, 1) == ";" || rest.substr(0, 2) == "=>");
    if (!goes_on) return at;
  }
  return masked.size();
}

RustOutline OutlineRust(absl::string_view source) { return Outliner(source).Run(); }

}  // namespace fixrunner::orchestrator
