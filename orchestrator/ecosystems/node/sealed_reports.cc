#include "orchestrator/ecosystems/node/sealed_reports.h"

#include <re2/re2.h>

#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/ids.h"

namespace fixrunner::orchestrator {
namespace {

constexpr absl::string_view kKeyFile = "node.key";

struct SealedReport {
  std::string framework;
  std::string key;
  absl::string_view content;
};

struct Sealed {
  std::vector<SealedReport> reports;
  // What the key file holds if these are all the reports that were started.
  std::string key_file;
};

// The reports numbered from 0, up to the first that is absent.
Sealed FindSealed(const Probe& probe, const ReportFiles& files) {
  static const LazyRE2 kName = {R"((\w+)-(\d+)\.sealed)"};
  std::map<size_t, SealedReport> by_number;
  for (const auto& [name, file] : files.reports) {
    std::string framework;
    size_t number = 0;
    if (RE2::FullMatch(name, *kName, &framework, &number)) {
      by_number.emplace(number, SealedReport{.framework = framework, .content = file.content()});
    }
  }
  const File& first = *probe.files.at(absl::StrCat("reports/", kKeyFile));
  std::string key(absl::StripPrefix(first.content(), "0 "));
  Sealed sealed;
  for (auto& [number, report] : by_number) {
    if (number != sealed.reports.size()) break;
    report.key = std::exchange(key, Digest().Add(key).Hex());
    sealed.reports.push_back(std::move(report));
  }
  sealed.key_file = absl::StrCat(sealed.reports.size(), " ", key);
  return sealed;
}

std::string Unseal(const SealedReport& sealed, ReportBuilder& report) {
  std::string text;
  size_t number = 0;
  for (const absl::string_view line : absl::StrSplit(sealed.content, '\n', absl::SkipEmpty())) {
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(line, absl::MaxSplits(' ', 1));
    const auto& [seal, rest] = parts;
    if (seal != Digest().Add(sealed.key).Add(absl::StrCat(number++)).Add(rest).Hex()) {
      report.MarkDamaged();
      break;
    }
    absl::StrAppend(&text, rest, "\n");
  }
  // Its framework did start, since it took a key.
  if (text.empty()) report.FrameworkStarted();
  return text;
}

}  // namespace

void AddReportKey(Probe& probe) {
  probe.files.insert_or_assign(absl::StrCat("reports/", kKeyFile), File("0 " + RandomHex(32)));
}

std::vector<std::string> UnsealReports(absl::string_view framework, const Probe& probe,
                                       const ReportFiles& files, ReportBuilder& report) {
  std::vector<std::string> texts;
  for (const SealedReport& sealed : FindSealed(probe, files).reports) {
    if (sealed.framework == framework) texts.push_back(Unseal(sealed, report));
  }
  return texts;
}

bool HasEverySealedReport(const Probe& probe, const ReportFiles& files) {
  const File* left = FindFile(files.reports, kKeyFile);
  return left != nullptr && left->content() == FindSealed(probe, files).key_file;
}

}  // namespace fixrunner::orchestrator
