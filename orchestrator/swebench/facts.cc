#include "orchestrator/swebench/facts.h"

#include <toml++/toml.h>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

// Its major and minor numbers.
using Series = std::pair<int, int>;

std::optional<Series> SeriesIn(const std::string& text, const char* before = "") {
  Series series;
  const RE2 pattern(absl::StrCat(before, R"((\d+)(?:\.|, )(\d+))"), RE2::Latin1);
  if (!RE2::PartialMatch(text, pattern, &series.first, &series.second)) return std::nullopt;
  return series;
}

Series SeriesOfRow(const v1::SwebenchRow& row, absl::string_view version_file,
                   absl::string_view tag) {
  if (const auto given = SeriesIn(row.version())) return *given;
  return SeriesIn(std::string(version_file), R"((?m)^(?:__version__|VERSION) *= *[("'])")
      .value_or(SeriesIn(std::string(tag)).value_or(Series()));
}

void Overlay(const toml::table& table, RepositoryFacts& facts) {
  for (const auto& [key, field] : {std::pair("python", &facts.python),
                                   {"conda", &facts.conda},
                                   {"not_before", &facts.not_before},
                                   {"install", &facts.install},
                                   {"test", &facts.test},
                                   {"labels_under", &facts.labels_under}}) {
    *field = table[key].value_or(*field);
  }
  facts.pure = table["pure"].value_or(facts.pure);
  if (const toml::table* env = table["env"].as_table()) {
    facts.env.clear();
    for (const auto& [name, value] : *env) facts.env.emplace(name.str(), value.value_or(""));
  }
}

}  // namespace

std::optional<RepositoryFacts> FactsOf(const v1::SwebenchRow& row, const Tree& source,
                                       absl::string_view tag) {
  static const toml::table kRepositories =
      toml::parse(std::string(SwebenchText("repositories.toml")));
  const auto tables = kRepositories[absl::AsciiStrToLower(row.repo())];
  if (!tables) return std::nullopt;
  const Series series =
      SeriesOfRow(row, TextOf(source, tables[0]["version_file"].value_or("")), tag);
  RepositoryFacts facts;
  for (const toml::node& node : *tables.as_array()) {
    const toml::table& table = *node.as_table();
    if (SeriesIn(table["from"].value_or("0.0")) <= series) Overlay(table, facts);
  }
  return facts;
}

}  // namespace fixrunner::orchestrator
