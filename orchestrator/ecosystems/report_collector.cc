#include "orchestrator/ecosystems/report_collector.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace fixrunner::orchestrator {
namespace {

constexpr size_t kMaxLineBytes = 1 << 20;

}  // namespace

ReportCollector::ReportCollector(const Project& project, Probe probe) : probe_(std::move(probe)) {
  probe_.files.emplace("reports/.keep", File(""));
  const std::vector<const Framework*> frameworks = FrameworksOf(project);
  for (const Framework* framework : frameworks) framework->Instrument(project, probe_);
  for (const Framework* framework : frameworks) {
    ReportBuilder& builder = builders_[static_cast<size_t>(framework->Source())];
    if (auto reader = framework->MakeReader(project, probe_, builder)) {
      readers_.push_back(std::move(reader));
    }
  }
}

void ReportCollector::OnOutput(v1::Stream stream, absl::string_view data) {
  std::string& unfinished = unfinished_lines_.at(stream);
  while (!data.empty()) {
    const size_t end = data.find('\n');
    const absl::string_view piece =
        data.substr(0, std::min(end, kMaxLineBytes - unfinished.size()));
    if (end != data.npos && unfinished.empty()) {
      EndLine(stream, piece);
    } else {
      absl::StrAppend(&unfinished, piece);
      if (end == data.npos) return;
      EndLine(stream, std::exchange(unfinished, {}));
    }
    data.remove_prefix(end + 1);
  }
}

void ReportCollector::EndLine(v1::Stream stream, absl::string_view line) {
  line = absl::StripSuffix(line, "\r");
  for (const auto& reader : readers_) reader->OnLine(stream, line);
}

ReportCollector::Collected ReportCollector::Finish(const ReportFiles& files,
                                                   std::optional<ReportSource> only) {
  for (const v1::Stream stream : {v1::STREAM_STDOUT, v1::STREAM_STDERR}) {
    if (!unfinished_lines_[stream].empty()) EndLine(stream, unfinished_lines_[stream]);
  }
  for (const auto& reader : readers_) reader->Finish(files);

  Collected without_tests;
  for (size_t index = 0; index < builders_.size(); ++index) {
    const auto source = static_cast<ReportSource>(index);
    if (only && source != *only) continue;
    TestReport report = std::move(builders_[index]).Finish();
    if (!report.tests.empty()) return {std::move(report), source};
    if (report.expected && !without_tests.source) without_tests = {std::move(report), source};
  }
  return without_tests;
}

}  // namespace fixrunner::orchestrator
