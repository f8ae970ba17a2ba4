// The versions of Java, Maven and Gradle that a build needs. A JDK goes by its feature release
// alone, such as 17.

#include <limits>
#include <pugixml.hpp>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "orchestrator/ecosystems/java/build_tools.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

int NumberIn(absl::string_view digits) {
  int number = 0;
  return absl::SimpleAtoi(digits, &number) ? number : 0;
}

// Of `1.8`, `17.0.2-tem` or `temurin64-21.0.1`. 0 if there is none.
int JavaReleaseIn(absl::string_view version) {
  static const LazyRE2 kRelease = {R"((?:^|[-\s])(?:1[._])?(\d{1,2})(?:\D|$))", RE2::Latin1};
  const std::optional<Captures> release = FirstMatch(version, *kRelease);
  return release ? NumberIn((*release)[1]) : 0;
}

v1::ToolchainNeed JvmNeed(const char* name, std::string version, std::string origin) {
  v1::ToolchainNeed need;
  need.set_name(name);
  need.set_version(std::move(version));
  need.set_origin(std::move(origin));
  // The build itself says best whether the machine's will do.
  need.set_optional(true);
  return need;
}

std::optional<v1::ToolchainNeed> JvmPin(const Tree& tree, const char* name) {
  const RE2 sdkman(absl::StrCat(R"((?m)^\s*)", name, R"(\s*=\s*(\S+))"), RE2::Latin1);
  std::optional<v1::ToolchainNeed> pin;
  const bool is_java = absl::string_view(name) == "java";
  if (is_java && JavaReleaseIn(TextOf(tree, ".java-version")) > 0) {
    pin = JvmNeed(name, std::string(TextOf(tree, ".java-version")), ".java-version");
  } else if (const std::optional<Captures> line = FirstMatch(TextOf(tree, ".sdkmanrc"), sdkman)) {
    pin = JvmNeed(name, std::string((*line)[1]), ".sdkmanrc");
  }
  if (!pin || !is_java) return pin;
  const int release = JavaReleaseIn(pin->version());
  if (release == 0) return std::nullopt;
  pin->set_version(absl::StrCat(release));
  return pin;
}

// The JDKs that can build a project. A demand that would leave none is passed over.
class JdkRange {
 public:
  void AtLeast(int release) {
    if (release <= highest_) lowest_ = std::max(lowest_, release);
  }
  void AtMost(int release) {
    if (release >= lowest_) highest_ = std::min(highest_, release);
  }
  // New compilers refuse old levels.
  void Compiles(int level) {
    if (level == 0) return;
    AtLeast(level);
    if (level <= 7) AtMost(level <= 5 ? 8 : level == 6 ? 11 : 19);
  }

  v1::ToolchainNeed Need(std::string origin) const {
    return JvmNeed(
        "java",
        absl::StrCat(">=", lowest_, highest_ == kAny ? "" : absl::StrCat(",<", highest_ + 1)),
        std::move(origin));
  }

 private:
  static constexpr int kAny = std::numeric_limits<int>::max();
  int lowest_ = 8;
  int highest_ = kAny;
};

// A project's root pom.xml, and those of the modules that it lists. What only a profile says is
// left out, since profiles are how a build adapts to the JDK that it finds.
class Poms {
 public:
  explicit Poms(const Tree& tree) {
    Load(tree, "pom.xml");
    for (const pugi::xml_node module : root().child("modules").children("module")) {
      Load(tree, absl::StrCat(module.child_value(), "/pom.xml"));
    }
  }

  pugi::xml_node root() const { return projects_.first_child(); }

  // The values at an XPath from each `project`, with its properties filled in.
  std::vector<std::string> ValuesAt(const char* path) const {
    std::vector<std::string> values;
    for (const pugi::xml_node project : projects_.children()) {
      for (const pugi::xpath_node& found : project.select_nodes(path)) {
        values.push_back(Filled(project, found.node().child_value()));
      }
    }
    return values;
  }

 private:
  void Load(const Tree& tree, const std::string& path) {
    const absl::string_view text = TextOf(tree, path);
    pugi::xml_document document;
    document.load_buffer(text.data(), text.size(), pugi::parse_default | pugi::parse_trim_pcdata);
    projects_.append_copy(document.child("project"));
  }

  std::string Filled(pugi::xml_node project, std::string value) const {
    constexpr int kMaxSteps = 8;
    static const LazyRE2 kReference = {R"(\$\{([^}]+)\})", RE2::Latin1};
    for (int step = 0; step < kMaxSteps; ++step) {
      const std::optional<Captures> reference = FirstMatch(value, *kReference);
      if (!reference) break;
      const std::string name((*reference)[1]);
      pugi::xml_node property = project.child("properties").child(name.c_str());
      if (!property) property = root().child("properties").child(name.c_str());
      const size_t begin = OffsetOf(reference->front(), value);
      value.replace(begin, reference->front().size(), property.child_value());
    }
    return value;
  }

  pugi::xml_document projects_;
};

constexpr const char* kCompilerLevels =
    "properties/*[self::maven.compiler.release or self::maven.compiler.source or "
    "self::maven.compiler.target or self::maven.compiler.testRelease or self::java.version] | "
    "build//plugin[artifactId='maven-compiler-plugin']/configuration/*[self::release or "
    "self::source or self::target or self::testRelease]";

v1::ToolchainNeed JavaForPoms(const Poms& poms) {
  // Such as `[11,18)`, `[1.8,)` or a bare `11`, which is a minimum.
  static const LazyRE2 kRange = {R"(^[\[(]?\s*([\d._-]*)\s*(?:,\s*([\d._-]*)\s*([\])]))?$)",
                                 RE2::Latin1};
  JdkRange range;
  for (const std::string& text : poms.ValuesAt("build//requireJavaVersion/version")) {
    const std::optional<Captures> bounds = FirstMatch(text, *kRange);
    if (!bounds) continue;
    range.AtLeast(JavaReleaseIn((*bounds)[1]));
    const bool is_whole = HasMatch((*bounds)[2], R"(^(1\.)?\d+(\.0)*$)");
    range.AtMost(JavaReleaseIn((*bounds)[2]) - ((*bounds)[3] == ")" && is_whole ? 1 : 0));
  }
  for (const std::string& level : poms.ValuesAt(kCompilerLevels)) {
    range.Compiles(JavaReleaseIn(level));
  }
  return range.Need("pom.xml");
}

struct ToolVersion {
  int major = 0;
  int minor = 0;

  auto operator<=>(const ToolVersion&) const = default;
};

ToolVersion ToolVersionIn(absl::string_view text, const char* before) {
  const std::optional<Captures> version =
      FirstMatch(text, RE2(absl::StrCat(before, R"((\d+)\.(\d+))"), RE2::Latin1));
  return version ? ToolVersion{NumberIn((*version)[1]), NumberIn((*version)[2])} : ToolVersion{};
}

v1::ToolchainNeed MavenForPoms(const Tree& tree, const Poms& poms) {
  constexpr const char* kWrapper = ".mvn/wrapper/maven-wrapper.properties";
  ToolVersion lowest = {3, 0};
  std::string origin = "pom.xml";
  for (const std::string& text :
       poms.ValuesAt("build//requireMavenVersion/version | prerequisites/maven")) {
    lowest = std::max(lowest, ToolVersionIn(text, R"(^[\[(]?\s*)"));
  }
  // Before 3.9, the plugins that a pom gets by default compile for Java 5 and run no JUnit 5 test.
  const bool has_old_defaults =
      poms.ValuesAt(kCompilerLevels).empty() ||
      (poms.ValuesAt("build//plugin[artifactId='maven-surefire-plugin']/version").empty() &&
       !poms.ValuesAt(".//dependency/groupId[.='org.junit.jupiter']").empty());
  if (has_old_defaults && !poms.root().child("parent")) lowest = std::max(lowest, {3, 9});
  const ToolVersion wrapped =
      ToolVersionIn(TextOf(tree, kWrapper), R"((?m)^distributionUrl.*apache-maven-)");
  if (wrapped > lowest) {
    lowest = wrapped;
    origin = kWrapper;
  }
  return JvmNeed("maven",
                 absl::StrCat(">=", lowest.major, ".", lowest.minor, ",<", lowest.major + 1),
                 std::move(origin));
}

v1::ToolchainNeed JavaForGradle(const Tree& tree, ToolVersion gradle) {
  // The newest long-term JDK that each Gradle runs on, from the version that it is listed with.
  constexpr std::pair<ToolVersion, int> kNewestJdk[] = {
      {{1, 0}, 8}, {{5, 0}, 11}, {{7, 3}, 17}, {{8, 5}, 21}, {{9, 1}, 25}};
  static const LazyRE2 kToolchain = {
      R"((?:JavaLanguageVersion\.of|jvmToolchain)\s*\(\s*["']?(\d+))", RE2::Latin1};
  static const LazyRE2 kLevel = {
      R"((?:(?:source|target)Compatibility|options\.release)(?:\.set)?[\s=('"]*(?:JavaVersion\.VERSION_)?([\d._]+))",
      RE2::Latin1};
  JdkRange range;
  if (gradle.major >= 9) range.AtLeast(17);
  int newest = 0;
  for (const auto& [since, jdk] : kNewestJdk) newest = gradle >= since ? jdk : newest;
  std::string scripts;
  for (const auto& [path, file] : FilesMatching(tree, R"(.*\.gradle(\.kts)?)")) {
    absl::StrAppend(&scripts, file.content(), "\n");
  }
  // Gradle takes only that very release, and cannot download it with no network.
  int toolchain = 0;
  for (const Captures& one : EveryMatch(scripts, *kToolchain)) {
    toolchain = std::max(toolchain, NumberIn(one[1]));
  }
  // The next few releases after a long-term one are run by somewhat later Gradles.
  if (newest > 0 && gradle.major <= 9)
    range.AtMost(toolchain < newest + 4 ? std::max(newest, toolchain) : newest);
  range.AtLeast(toolchain);
  range.AtMost(toolchain);
  for (const Captures& level : EveryMatch(scripts, *kLevel))
    range.Compiles(JavaReleaseIn(level[1]));
  return range.Need("the Gradle build");
}

}  // namespace

std::vector<v1::ToolchainNeed> MavenToolchains(const Tree& tree, const v1::Commands& commands) {
  if (!NamesProgram(commands, kMavenPrograms)) return {};
  const Poms poms(tree);
  std::vector<v1::ToolchainNeed> needs = {JvmPin(tree, "java").value_or(JavaForPoms(poms))};
  if (NamesProgram(commands, "^mvn$")) {
    needs.push_back(JvmPin(tree, "maven").value_or(MavenForPoms(tree, poms)));
  }
  return needs;
}

std::vector<v1::ToolchainNeed> GradleToolchains(const Tree& tree, const v1::Commands& commands) {
  constexpr const char* kWrapper = "gradle/wrapper/gradle-wrapper.properties";
  if (!NamesProgram(commands, kGradlePrograms)) return {};
  const ToolVersion wrapped =
      ToolVersionIn(TextOf(tree, kWrapper), R"((?m)^distributionUrl.*/gradle-)");
  std::vector<v1::ToolchainNeed> needs = {
      JvmPin(tree, "java").value_or(JavaForGradle(tree, wrapped))};
  if (!NamesProgram(commands, "^gradle$")) return needs;
  needs.push_back(
      wrapped.major == 0
          ? JvmPin(tree, "gradle").value_or(JvmNeed("gradle", ">=6", "the Gradle build"))
          : JvmNeed("gradle", absl::StrCat(">=", wrapped.major, ",<", wrapped.major + 1),
                    kWrapper));
  return needs;
}

}  // namespace fixrunner::orchestrator
