#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {

// For a glob: the extensions of JavaScript and TypeScript files.
inline constexpr absl::string_view kJsExtensions = "{js,cjs,mjs,jsx,ts,cts,mts,tsx}";
bool IsJsPath(absl::string_view path);

// A name that a file declares at its top level by an import, a `require` or an alias of either.
struct JsBinding {
  std::string name;
  std::string module;
  // Empty for the module itself, or its default export.
  std::string member;
};

// What can be told about JavaScript or TypeScript without parsing it. Takes any bytes, in linear
// time. The text must outlive it.
class JsSource {
 public:
  explicit JsSource(absl::string_view text);

  // The text, with spaces for comments and for what is inside strings, templates and regular
  // expressions. Offsets are the same in both.
  absl::string_view code() const { return code_; }
  // The text at the place of a part of `code()`.
  absl::string_view Original(absl::string_view part) const;
  // Just after the bracket that closes the one at this offset, or the end of the text.
  size_t EndOfBrackets(size_t opening) const;
  // Whether this part of `code()` starts outside all braces.
  bool IsTopLevel(absl::string_view part) const;

  // What is imported or required, anywhere in the file.
  std::vector<std::string> Modules() const;
  std::vector<JsBinding> Bindings() const;
  // Whether the name is declared at the top level, by an import or otherwise.
  bool Declares(absl::string_view name) const;

 private:
  absl::string_view text_;
  std::string code_;
  std::vector<bool> in_braces_;
};

}  // namespace fixrunner::orchestrator
