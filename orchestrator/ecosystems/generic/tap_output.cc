// TAP on standard output, from a framework in any language. Ids are `test > subtest`.

#include <utility>

#include "absl/strings/match.h"
#include "orchestrator/ecosystems/source_text.h"
#include "orchestrator/ecosystems/tap_parser.h"

namespace fixrunner::orchestrator {
namespace {

class TapOutputReader final : public ReportReader {
 public:
  explicit TapOutputReader(ReportBuilder& report) : report_(report) {}

  void OnLine(v1::Stream stream, absl::string_view line) override {
    if (stream != v1::STREAM_STDOUT) return;
    // `prove -v` puts a heading before each file's TAP, and an `ok` of its own after one that
    // passes.
    static const LazyRE2 kHeading = {R"(^\S.* \.{2,}( | skipped.*)?$)", RE2::Latin1};
    static const LazyRE2 kClosing = {R"(^ok( +<?\d+ m?s\b.*)?$)", RE2::Latin1};
    const bool is_heading = absl::StrContains(line, " ..") && HasMatch(line, *kHeading) &&
                            !absl::StartsWith(line, "ok ") && !absl::StartsWith(line, "not ok ");
    const bool is_proves = is_heading || line.empty() || line == "All tests successful." ||
                           absl::StartsWith(line, "[");
    if (const std::string held = std::exchange(held_, {}); !is_proves) parser_.Add(held);
    under_prove_ |= is_heading;
    if (under_prove_ && HasMatch(line, *kClosing)) {
      held_ = std::string(line);
    } else {
      parser_.Add(line);
    }
  }

  void Finish(const ReportFiles& /*files*/) override {
    parser_.Add(held_);
    if (!parser_.is_tap()) return;
    report_.FrameworkStarted();
    // Where nothing is nested, as with bats, the loose points are the tests.
    for (const TapParser::Point& point : parser_.points()) {
      report_.Add({.id = point.name.empty() ? "unnamed test" : absl::string_view(point.name),
                   .status = point.status,
                   .message = point.message});
    }
    if (parser_.is_complete()) report_.FrameworkEnded();
  }

 private:
  ReportBuilder& report_;
  TapParser parser_;
  bool under_prove_ = false;
  // An `ok` that the next line will show to be a test, or not.
  std::string held_;
};

class TapOutput final : public Framework {
 public:
  bool Applies(const Project& /*project*/) const override { return true; }
  ReportSource Source() const override { return ReportSource::kTap; }

  std::unique_ptr<ReportReader> MakeReader(const Project& /*project*/, const Probe& /*probe*/,
                                           ReportBuilder& report) const override {
    return std::make_unique<TapOutputReader>(report);
  }

  std::vector<std::string> ProtectedGlobs(const Project& /*project*/) const override {
    return {"*.bats", "/t/**/*.t"};
  }
};

const Register<TapOutput> kTapOutput("tap output");

}  // namespace
}  // namespace fixrunner::orchestrator
