// For test_swebench_rule.py. Reads pairs of lines, a SwebenchRow and a SwebenchLog in JSON, and
// prints a SwebenchGrade and the log's lists for each.

#include <google/protobuf/util/json_util.h>

#include <iostream>
#include <string>

#include "orchestrator/swebench/grading.h"

namespace {

bool ReadLine(google::protobuf::Message& message) {
  std::string line;
  return std::getline(std::cin, line) &&
         google::protobuf::util::JsonStringToMessage(line, &message).ok();
}

void PrintLine(const google::protobuf::Message& message) {
  std::string line;
  if (google::protobuf::util::MessageToJsonString(message, &line).ok()) std::cout << line << '\n';
}

}  // namespace

int main() {
  for (;;) {
    fixrunner::v1::SwebenchRow row;
    fixrunner::v1::SwebenchLog log;
    if (!ReadLine(row) || !ReadLine(log)) return std::cin.eof() ? 0 : 1;
    PrintLine(fixrunner::orchestrator::GradeLog(row, {}, log));
    log.clear_test_output();
    PrintLine(log);
  }
}
