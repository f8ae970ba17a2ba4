// TAP on standard output, from a framework in any language. Ids are `test > subtest`.

#include "orchestrator/ecosystems/framework.h"
#include "orchestrator/ecosystems/tap_parser.h"

namespace fixrunner::orchestrator {
namespace {

class TapOutputReader final : public ReportReader {
 public:
  explicit TapOutputReader(ReportBuilder& report) : report_(report) {}

  void OnLine(v1::Stream stream, absl::string_view line) override {
    if (stream == v1::STREAM_STDOUT) parser_.Add(line);
  }

  void Finish(const ReportFiles& /*files*/) override {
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
