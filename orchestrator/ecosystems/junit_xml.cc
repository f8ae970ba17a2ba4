#include "orchestrator/ecosystems/junit_xml.h"

#include <pugixml.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace fixrunner::orchestrator {
namespace {

constexpr auto kFailed = v1::TestResult::STATUS_FAILED;

absl::string_view Attribute(pugi::xml_node node, const char* name) {
  return node.attribute(name).value();
}

bool Is(pugi::xml_node node, absl::string_view name) { return node.name() == name; }

pugi::xml_node FailureOf(pugi::xml_node node) {
  const pugi::xml_node failure = node.child("failure");
  return failure ? failure : node.child("error");
}

std::string MessageOf(pugi::xml_node failure) {
  const absl::string_view summary = Attribute(failure, "message");
  const absl::string_view details = absl::StripAsciiWhitespace(failure.text().get());
  if (absl::StrContains(details.substr(0, 4096), summary)) return std::string(details);
  return absl::StrCat(summary, details.empty() ? "" : "\n", details);
}

// CTest and GoogleTest say it in attributes.
v1::TestResult::Status StatusOf(pugi::xml_node test) {
  const absl::string_view status = Attribute(test, "status");
  const absl::string_view result = Attribute(test, "result");
  if (FailureOf(test) || absl::StartsWith(status, "fail") || status == "error") return kFailed;
  const bool skipped = test.child("skipped") || status == "notrun" || status == "disabled" ||
                       status == "skipped" || result == "skipped" || result == "suppressed";
  return skipped ? v1::TestResult::STATUS_SKIPPED : v1::TestResult::STATUS_PASSED;
}

// As Surefire and Gradle mark it.
bool PassedOnRetry(pugi::xml_node test) {
  return test.child("flakyFailure") || test.child("flakyError");
}

// How frameworks name the failure of a whole class, which is gone once that is mended.
bool StandsForItsClass(absl::string_view name, absl::string_view owner, pugi::xml_node failure) {
  return name.empty() || name == "initializationError" || name == "classMethod" ||
         name == "executionError" || (name == owner && Is(failure, "error"));
}

class JunitDocument {
 public:
  JunitDocument(const JunitFileFinder& file_of, ReportBuilder& report)
      : file_of_(file_of), report_(report) {}

  bool Read(const std::string& path, const File& file) {
    pugi::xml_document document;
    const pugi::xml_parse_result parsed =
        document.load_buffer(file.content().data(), file.content().size());
    if (!parsed) {
      report_.MarkDamaged();
      report_.AddFailedGroup(
          {path, kFailed, "", absl::StrCat("The report is not XML: ", parsed.description())}, "");
      return true;
    }
    // Without recursion, since suites nest to any depth.
    std::vector<pugi::xml_node> pending = {document};
    bool found = false;
    while (!pending.empty()) {
      const pugi::xml_node parent = pending.back();
      pending.pop_back();
      if (Is(parent, "testsuite") || Is(parent, "testsuites")) AddSuite(parent);
      for (pugi::xml_node child = parent.last_child(); child; child = child.previous_sibling()) {
        if (!Is(child, "testsuite") && !Is(child, "testsuites")) continue;
        pending.push_back(child);
        found = true;
      }
    }
    return found;
  }

 private:
  void AddSuite(pugi::xml_node suite) {
    constexpr size_t kMaxNameBytes = 1000;  // Each of its tests may repeat it.
    const absl::string_view name = Attribute(suite, "name").substr(0, kMaxNameBytes);
    bool explained = !suite.child("testsuite").empty();
    for (const pugi::xml_node test : suite.children("testcase")) {
      explained |= AddTest(test, name) == kFailed || PassedOnRetry(test);
    }
    const pugi::xml_node failure = FailureOf(suite);
    const bool counts_failures =
        suite.attribute("failures").as_llong() > 0 || suite.attribute("errors").as_llong() > 0;
    if (failure || (counts_failures && !explained)) {
      report_.AddFailedGroup(
          {name.empty() ? "test suite" : name, kFailed, "",
           failure ? MessageOf(failure) : "The suite counts a failure that none of its tests has."},
          "");
    }
  }

  v1::TestResult::Status AddTest(pugi::xml_node test, absl::string_view suite) {
    const absl::string_view name = Attribute(test, "name");
    const absl::string_view classname = Attribute(test, "classname");
    const absl::string_view owner = test.attribute("classname") ? classname : suite;
    const absl::string_view path = file_of_({Attribute(test, "file"), owner, suite});
    const std::string id = owner.empty() || name.empty() || owner == name
                               ? std::string(name.empty() ? owner : name)
                               : absl::StrCat(owner, "::", name);
    const pugi::xml_node failure = FailureOf(test);
    const std::string message = MessageOf(failure);
    const auto status = StatusOf(test);
    const ReportBuilder::Test result{id, status, path, message, PassedOnRetry(test)};
    if (failure && StandsForItsClass(name, owner, failure)) {
      report_.AddFailedGroup(result, owner);
    } else if (Attribute(failure, "message") == "collection failure") {  // From pytest.
      report_.AddFailedGroup(result, name);
    } else {
      report_.Add(result);
    }
    return status;
  }

  const JunitFileFinder& file_of_;
  ReportBuilder& report_;
};

}  // namespace

bool ReadJunitXml(const std::string& path, const File& file, const JunitFileFinder& file_of,
                  ReportBuilder& report) {
  return JunitDocument(file_of, report).Read(path, file);
}

}  // namespace fixrunner::orchestrator
