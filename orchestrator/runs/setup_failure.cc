#include "orchestrator/runs/setup_failure.h"

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "api/rules/run_request.h"
#include "api/rules/toolchain_names.h"
#include "common/text.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

// `found` is the first group of the pattern.
using Adviser = std::string (*)(absl::string_view subject, absl::string_view found);

std::string UnderTable(absl::string_view table, absl::string_view name, absl::string_view value) {
  return absl::StrCat("In ", kProjectFileName, ", under [", table, "], set `", name, " = \"", value,
                      "\"`.");
}

std::string UseVersion(absl::string_view toolchain, absl::string_view version) {
  return UnderTable("toolchains", toolchain, version);
}

// `subject` is as --toolchain takes it.
std::string UsePin(absl::string_view subject, absl::string_view /*found*/) {
  const std::pair<absl::string_view, absl::string_view> pin =
      absl::StrSplit(subject, absl::MaxSplits('=', 1));
  return UseVersion(pin.first, pin.second);
}

std::string UseAtLeast(absl::string_view toolchain, absl::string_view version) {
  return UseVersion(toolchain, absl::StrCat(">=", version));
}

int JavaOfClassFile(absl::string_view major) {
  constexpr int kOffset = 44;
  int number = 0;
  return absl::SimpleAtoi(major, &number) ? number - kOffset : 0;
}

std::string UseJavaOfClassFile(absl::string_view /*subject*/, absl::string_view major) {
  return UseVersion("java", absl::StrCat(JavaOfClassFile(major)));
}

std::string UseJavaBeforeClassFile(absl::string_view /*subject*/, absl::string_view major) {
  return UseVersion("java", absl::StrCat("<", JavaOfClassFile(major)));
}

std::string InstallOnMachine(absl::string_view /*subject*/, absl::string_view name) {
  return absl::StrCat("Install the system package that has ", Quoted(name),
                      " where the executor runs; nothing in ", kProjectFileName, " can bring it.");
}

std::string BringProgram(absl::string_view /*subject*/, absl::string_view program) {
  const absl::string_view toolchain = ToolchainOfProgram(program);
  if (!toolchain.empty()) return UseVersion(toolchain, "*");
  return absl::StrCat("Install ", Quoted(program), " where the executor runs, or in ",
                      kProjectFileName,
                      R"( set an install that brings it: `install = "COMMAND"`.)");
}

std::string BringPackage(absl::string_view /*subject*/, absl::string_view name) {
  return absl::StrCat("If ", Quoted(name), " is a dependency, in ", kProjectFileName,
                      R"( set an install that brings it: `install = "COMMAND"`.)");
}

std::string SetVariable(absl::string_view value, absl::string_view name) {
  return UnderTable("env", name, value);
}

std::string AddVariable(absl::string_view subject, absl::string_view /*found*/) {
  const std::pair<absl::string_view, absl::string_view> variable =
      absl::StrSplit(subject, absl::MaxSplits('=', 1));
  return UnderTable("env", variable.first, variable.second);
}

struct FaultSign {
  const char* pattern;
  Adviser advise;
  absl::string_view subject = "";
  // The lines before the match's last only show that it is meant.
  bool last_line_only = false;
};

// The first that matches wins, so a cause comes before what it leads to.
constexpr FaultSign kFaultSigns[] = {
    {R"(requires a different Python: \S+ not in '([^']+)')", UseVersion, "python"},
    {R"(Python version \(\S+\) does not satisfy Python([<>=~!][\d.<>=~!,* ]*[\d*]))", UseVersion,
     "python"},
    {R"(No interpreter found for Python ([<>=~!\d][\d.<>=~!,* ]*[\d*]))", UseVersion, "python"},
    {R"(incompatible with the project's Python requirement: `([^`]+)`)", UseVersion, "python"},
    {R"(No module named '(distutils|imp|asyncore|asynchat)['.])", UsePin, "python=3.11"},
    {R"(module 'pkgutil' has no attribute 'ImpImporter')", UsePin, "python=3.11"},
    {R"(No module named '(cgi|imghdr|pipes|telnetlib|lib2to3|audioop)')", UsePin, "python=3.12"},
    {R"(cannot import name '\w+' from 'collections' |module 'collections' has no attribute '[A-Z])",
     UsePin, "python=3.9"},
    {R"re(npm (?:error|ERR!) notsup Required: \{[^}]*"node":"([^"]+)".*(?:\n.*Actual:.*)?)re",
     UseVersion, "node"},
    {R"(Your Node version is incompatible.*\s+Expected version: (.+)\s+Got: .+)", UseVersion,
     "node"},
    {R"re(The engine "node" is incompatible with this module. Expected version "([^"]+)")re",
     UseVersion, "node"},
    {R"(digital envelope routines::unsupported)", UsePin, "node=16"},
    {R"(requires go >= ([\d.]+))", UseAtLeast, "go"},
    {R"(note: module requires Go ([\d.]+))", UseAtLeast, "go"},
    {R"(requires rustc ([\d.]*\d))", UseAtLeast, "rust"},
    {R"(feature `edition2024` is required)", UsePin, "rust=>=1.85"},
    {R"((?:invalid (?:target|source) release:|release version) (?:1\.)?([1-9]\d)\b)", UseVersion,
     "java"},
    {R"((?:Source option|release version) [5-7] (?:is no longer|not) supported)", UsePin, "java=8"},
    {R"(more recent version of the Java Runtime \(class file version (\d+))", UseJavaOfClassFile},
    {R"(_BuildScript_.*Unsupported class file major version (\d+))", UseJavaBeforeClassFile},
    {R"(General error during \w.*: Unsupported class file major version (\d+))",
     UseJavaBeforeClassFile},
    {R"(Gradle requires JVM (\d+) or later)", UseAtLeast, "java"},
    {R"(Cannot find a Java installation.*languageVersion=(\d+))", UseVersion, "java"},
    {R"(CMake ([\d.]+) or higher is required)", UseAtLeast, "cmake"},
    {R"(Compatibility with CMake < 3\.5 has been removed)", AddVariable,
     "CMAKE_POLICY_VERSION_MINIMUM=3.5"},
    {R"(fatal error: '?([\w./+-]+\.h\w*)(?:: No such file|' file not found))", InstallOnMachine},
    {R"(\bld(?:\.\w+)?: (?:cannot find|error: unable to find library) -l([\w.+-]+))",
     InstallOnMachine},
    {R"(([\w.+-]+\.so[\d.]*): cannot open shared object file)", InstallOnMachine},
    {R"(The system library `([^`]+)` required by crate)", InstallOnMachine},
    {R"(Package '?([\w.+-]+)'?(?: was not found in the pkg-config|, required by .* not found))",
     InstallOnMachine},
    {R"(CMake Error.*\s+Could NOT find (\w+))", InstallOnMachine, "", true},
    {R"re(CMake Error(?:.*\n){1,6}?\s*Could not find a package configuration file provided by\s+"([^"]+)")re",
     InstallOnMachine, "", true},
    {R"((pg_config|mysql_config|mariadb_config)(?: executable|:) not found)", InstallOnMachine},
    {R"(can't find Rust compiler|Cargo, the Rust package manager, is not installed)", UsePin,
     "rust=*"},
    {R"((?m)\b(?:ba|da)?sh: (?:(?:line )?\d+: )?([\w.+-]+): (?:command )?not found$)",
     BringProgram},
    {R"(env: \W+([\w.+-]+)\W+: No such file or directory)", BringProgram},
    {R"(make(?:\[\d+\])?: ([\w.+-]+): (?:No such file or directory|Command not found))",
     BringProgram},
    {R"re(exec: "([\w.+-]+)": executable file not found)re", BringProgram},
    {R"(linker `([\w.+-]+)` not found)", BringProgram},
    {R"(No module named '?(\w[\w.]*))", BringPackage},
    {R"(Cannot find (?:module|package) '([@\w][^']*)')", BringPackage},
    {R"(environ\[(?:.*\n){1,8}?(?:E\s+)?KeyError: '([A-Z][A-Z0-9_]+)')", SetVariable, "VALUE",
     true},
    {R"(define the environment variable (DJANGO_SETTINGS_MODULE))", SetVariable, "MODULE"},
};

// How tools word a failure of any other kind, the most telling first.
constexpr const char* kFailureLines[] = {
    R"((?m)^\* What went wrong:\n(.+(?:\n\s*>.+)*))",
    R"((?m)^(?:CMake Error.*\n\s+.+))",
    R"((?m)^\[(?:ERROR|FATAL)\] +(.*(?:Failed to execute goal|could not be resolved|Non-resolvable).*))",
    R"((?ms).*^\s*(?:E\s+|npm error )?([\w.]*(?:Error|Exception)(?: \[\w+\])?: [^\n]+))",
    R"((?m)^.*: (?:fatal )?error: .+)",
    R"((?m)^(?:error: |\s*× ).+(?:\n\s*(?:cause:|Caused by:|╰─▶|├─▶)\s*.+)+)",
    R"(ERR_PNPM_\w+.*)",
    R"((?m)^npm (?:error|ERR!) (.*\w.*))",
    R"((?m)^.*YN00(?:0[1-9]|[1-9]\d): .*(?:rror|ailed|n't|No candidates|not found).*)",
    R"((?mi)^\s*(?:\[error\]|error\b|fatal\b).*\w.*)",
    R"((?m)^go: .*: .+(?:\n\t.+)?)",
};

// The output less its colours, and the lines that every failure of a tool has.
std::string TellingOutput(const v1::CommandResult& command) {
  static const LazyRE2 kColour = {R"(\x1b\[[0-9;]*[A-Za-z]|\r)"};
  static const LazyRE2 kRoutine = {
      R"((?i)^\s*(npm (warn|notice)|warning\b|warn\b|\[(warning|notice)\]|info Visit|)"
      R"(npm (error|ERR!) (code|errno|syscall|path|command|A complete log|workspace|location)\b|)"
      R"(error Command failed|error: subprocess-exited-with-error|\W*ELIFECYCLE|go: downloading|)"
      R"(\W*YN00(0[24-8]|13|32|6[0-289]|76|8[56]):|)"
      R"(ERROR: Could not find a version that satisfies|ERROR: Ignored the following|$))"};
  std::string all = absl::StrCat(command.stdout(), "\n", command.stderr());
  RE2::GlobalReplace(&all, *kColour, "");
  std::string text;
  for (const absl::string_view line : absl::StrSplit(all, '\n')) {
    if (!HasMatch(line, *kRoutine)) absl::StrAppend(&text, line, "\n");
  }
  return text;
}

// Tools put the innermost cause last, so a long line loses its middle.
std::string OnOneLine(absl::string_view lines) {
  constexpr size_t kHeadBytes = 120;
  constexpr size_t kTailBytes = 280;
  std::string line = absl::StrReplaceAll(lines, {{"\n", " "}, {"\t", " "}, {" -> [Help 1]", ""}});
  absl::RemoveExtraAsciiWhitespace(&line);
  if (line.size() <= kHeadBytes + kTailBytes) return ToValidUtf8(line);
  const size_t tail = WholeCharacters(absl::string_view(line).substr(0, line.size() - kTailBytes));
  return ToValidUtf8(absl::StrCat(Shortened(line, kHeadBytes), line.substr(tail)));
}

absl::string_view WholeLinesOf(absl::string_view part, absl::string_view text) {
  const size_t begin = text.rfind('\n', OffsetOf(part, text)) + 1;
  return text.substr(begin, text.find('\n', OffsetOf(part, text) + part.size() - 1) - begin);
}

std::optional<SetUpFailure> FaultIn(absl::string_view text) {
  for (const FaultSign& sign : kFaultSigns) {
    const auto match = FirstMatch(text, RE2(sign.pattern));
    if (!match) continue;
    absl::string_view cause = WholeLinesOf((*match)[0], text);
    if (sign.last_line_only) cause.remove_prefix(cause.rfind('\n') + 1);
    return SetUpFailure{OnOneLine(cause), sign.advise(sign.subject, (*match)[1])};
  }
  return std::nullopt;
}

std::string MostTellingLine(absl::string_view text) {
  for (const char* pattern : kFailureLines) {
    if (const auto match = FirstMatch(text, RE2(pattern))) {
      return OnOneLine((*match)[(*match)[1].empty() ? 0 : 1]);
    }
  }
  const absl::string_view rest = absl::StripTrailingAsciiWhitespace(text);
  return OnOneLine(rest.substr(rest.rfind('\n') + 1));
}

}  // namespace

std::string SetUpFailure::Text() const {
  std::string text;
  if (!cause.empty()) absl::StrAppend(&text, " Cause: ", cause, cause.ends_with('.') ? "" : ".");
  if (!advice.empty()) absl::StrAppend(&text, " ", advice);
  return text;
}

std::optional<SetUpFailure> FindEnvironmentFault(const v1::CommandResult& command) {
  return FaultIn(TellingOutput(command));
}

SetUpFailure ExplainFailure(const v1::CommandResult& command) {
  const v1::Exit& exit = command.exit();
  const std::string text = TellingOutput(command);
  SetUpFailure failure;
  if (exit.outcome() != v1::OUTCOME_TIMED_OUT) {
    failure = FaultIn(text).value_or(SetUpFailure{MostTellingLine(text)});
  }
  if (!exit.refused_hosts().empty()) {
    failure.advice = absl::StrCat(
        "It was kept from reaching ", absl::StrJoin(exit.refused_hosts(), ", "),
        "; INSTALL_ALLOWED_HOSTS decides that.", failure.advice.empty() ? "" : " ", failure.advice);
  }
  return failure;
}

}  // namespace fixrunner::orchestrator
