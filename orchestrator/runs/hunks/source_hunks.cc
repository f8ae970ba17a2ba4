#include "orchestrator/runs/hunks/source_hunks.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/text.h"
#include "orchestrator/ecosystems/source_text.h"
#include "orchestrator/trees/tree_paths.h"

namespace fixrunner::orchestrator {
namespace {

int64_t BracketsLeftOpen(absl::string_view mask) {
  int64_t open = 0;
  for (const char c : mask) {
    open += (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
  }
  return open;
}

// `unclosed` is how many more brackets `first` leaves open than the lines that it replaces.
bool AreOneHunk(const EditedFile& file, const LineEdit& first, int64_t unclosed,
                const LineEdit& second) {
  const std::string between = file.after.Essence(first.new_end, second.new_begin);
  // As when the two put a comment's marks around the lines between them.
  if (between != file.before.Essence(first.old_end, second.old_begin)) return true;
  // The diff took a bracket or a blank line of the old code for one of the new.
  return unclosed != 0 && std::ranges::none_of(between, absl::ascii_isalnum);
}

std::vector<LineEdit> Joined(const EditedFile& file, const std::vector<LineEdit>& edits) {
  std::vector<LineEdit> joined;
  int64_t unclosed = 0;
  for (const LineEdit& edit : edits) {
    if (!joined.empty() && AreOneHunk(file, joined.back(), unclosed, edit)) {
      joined.back().old_end = edit.old_end;
      joined.back().new_end = edit.new_end;
    } else {
      joined.push_back(edit);
      unclosed = 0;
    }
    unclosed += BracketsLeftOpen(file.after.Mask(edit.new_begin, edit.new_end)) -
                BracketsLeftOpen(file.before.Mask(edit.old_begin, edit.old_end));
  }
  return joined;
}

void AddHunksOfFile(const std::string& path, const File* old_file, const File* new_file,
                    bool can_be_undone, std::vector<SourceHunk>& hunks) {
  const absl::string_view old_text = old_file == nullptr ? "" : old_file->content();
  const absl::string_view new_text = new_file == nullptr ? "" : new_file->content();
  const std::optional<std::vector<LineEdit>> edits = LineEdits(old_text, new_text);
  const auto allows = [&](const File* file) { return file == nullptr || IsCode(path, *file); };
  if (!edits || !can_be_undone || !allows(old_file) || !allows(new_file)) {
    const auto file = std::make_shared<EditedFile>(path, old_file, new_file, CodeText(path, ""),
                                                   CodeText(path, ""));
    for (const LineEdit& edit : edits.value_or(std::vector<LineEdit>(1))) {
      hunks.push_back({file, edit});
    }
    return;
  }
  const auto file = std::make_shared<EditedFile>(path, old_file, new_file, CodeText(path, old_text),
                                                 CodeText(path, new_text));
  for (const LineEdit& edit : Joined(*file, *edits)) {
    hunks.push_back({file, edit,
                     file->before.Essence(edit.old_begin, edit.old_end) !=
                         file->after.Essence(edit.new_begin, edit.new_end)});
  }
}

void AddNamesOfLines(const CodeText& code, int begin, int end, HunkNames& names) {
  static const LazyRE2 kImport = {R"(^\s*(pub )?(import|from|use|using)\b|\brequire\()",
                                  RE2::Latin1};
  static const LazyRE2 kField = {R"(\b(?:self|this)\.#?(\w+) *=[^=])", RE2::Latin1};
  static const LazyRE2 kDeclared = {
      R"(\b(?:class|struct|enum|trait|type|interface|define) +(\w+))"
      R"(|^[\w\s<>\[\]*&.]*?(\w+) *(?::[^=]*)?=[^=>]|^\s*(\w+),?\s*$)",
      RE2::Latin1};
  names.used.merge(NamesIn(code.Mask(begin, end)));
  std::map<int, bool> is_in_function = {{-1, false}};
  const std::function<bool(int)> visit = [&](int line) {
    if (const auto known = is_in_function.find(line); known != is_in_function.end()) {
      return known->second;
    }
    const absl::string_view function = code.FunctionAt(line);
    if (function.empty()) return is_in_function[line] = visit(code.Parent(line));
    names.defined.emplace(function);
    names.used.merge(NamesIn(code.Mask(line, code.EndOfBlock(line))));
    return is_in_function[line] = true;
  };
  for (int line = begin; line < end; ++line) {
    const absl::string_view mask = code.Mask(line, line + 1);
    if (absl::StripAsciiWhitespace(mask).empty()) continue;
    if (const auto field = FirstMatch(mask, *kField)) names.defined.emplace((*field)[1]);
    if (visit(line)) continue;
    if (HasMatch(mask, *kImport)) {
      names.defined.merge(NamesIn(code.Code(line, line + 1)));
    } else if (const auto found = FirstMatch(mask, *kDeclared)) {
      names.defined.emplace(absl::StrCat((*found)[1], (*found)[2], (*found)[3]));
    }
  }
}

}  // namespace

v1::Hunk SourceHunk::Message() const {
  const auto first = [](int begin, int end) {
    return begin < end ? begin + 1 : std::max(begin, 1);
  };
  v1::Hunk hunk;
  hunk.set_path(ToValidUtf8(file->path));
  hunk.set_line(first(lines.new_begin, lines.new_end));
  hunk.set_lines(lines.new_end - lines.new_begin);
  hunk.set_old_line(first(lines.old_begin, lines.old_end));
  hunk.set_old_lines(lines.old_end - lines.old_begin);
  hunk.set_state(changes_code ? v1::Hunk::STATE_NOT_TRIED : v1::Hunk::STATE_PASSED_OVER);
  return hunk;
}

std::vector<SourceHunk> HunksBetween(const Tree& before, const Tree& after) {
  std::vector<SourceHunk> hunks;
  for (const auto& [path, file] : ChangeBetween(before, after)) {
    const bool place_is_taken = !file && (HasFolder(after, path) || FileAbove(after, path));
    AddHunksOfFile(path, FindFile(before, path), FindFile(after, path), !place_is_taken, hunks);
  }
  return hunks;
}

Change Undoing(const std::vector<const SourceHunk*>& hunks) {
  std::map<const EditedFile*, std::vector<Splice>> splices;
  for (const SourceHunk* hunk : hunks) {
    const EditedFile& file = *hunk->file;
    const LineEdit& lines = hunk->lines;
    splices[&file].push_back({file.after.Text(0, lines.new_begin).size(),
                              file.after.Text(0, lines.new_end).size(),
                              std::string(file.before.Text(lines.old_begin, lines.old_end))});
  }
  Change change;
  for (auto& [file, edits] : splices) {
    std::optional<File>& undone = change[file->path];
    if (file->old_file == nullptr) continue;
    undone = file->new_file == nullptr
                 ? *file->old_file
                 : File(WithSplices(file->new_file->content(), std::move(edits)),
                        file->new_file->kind());
  }
  return change;
}

std::vector<size_t> ChooseHunks(const std::vector<SourceHunk>& hunks, size_t limit) {
  std::map<const EditedFile*, int> turns;
  std::set<std::pair<int, size_t>> by_turn;
  for (size_t i = 0; i < hunks.size(); ++i) {
    if (hunks[i].changes_code) by_turn.emplace(turns[hunks[i].file.get()]++, i);
  }
  std::vector<size_t> chosen;
  for (const auto& [turn, place] : by_turn) {
    if (chosen.size() < limit) chosen.push_back(place);
  }
  std::ranges::sort(chosen);
  return chosen;
}

HunkNames::HunkNames(const SourceHunk& hunk) {
  AddNamesOfLines(hunk.file->before, hunk.lines.old_begin, hunk.lines.old_end, *this);
  AddNamesOfLines(hunk.file->after, hunk.lines.new_begin, hunk.lines.new_end, *this);
  std::erase_if(defined, [](const std::string& name) {
    return IsAmong(name, "import from use using pub as const let var require crate super self");
  });
}

bool HunkNames::MayMask(const HunkNames& other) const {
  const auto uses = [](const HunkNames& user, const HunkNames& definer) {
    return std::ranges::any_of(definer.defined,
                               [&](const std::string& name) { return user.used.contains(name); });
  };
  return uses(*this, other) || uses(other, *this);
}

}  // namespace fixrunner::orchestrator
