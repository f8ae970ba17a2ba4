// The versions of Java, Maven and Gradle that a build needs. A JDK goes by its feature release
// alone, such as 17.

#include <limits>
#include <pugixml.hpp>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "orchestrator/ecosystems/java/build_tools.h"
#include "orchestrator/ecosystems/pin_files.h"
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

// With an empty version if there is none.
Pin JvmPin(const Tree& tree, const std::string& tool) {
  const RE2 sdkman(absl::StrCat(R"((?m)^\s*)", tool, R"(\s*=\s*(\S+))"), RE2::Latin1);
  if (const std::optional<Captures> line = FirstMatch(TextOf(tree, ".sdkmanrc"), sdkman)) {
    return {std::string((*line)[1]), ".sdkmanrc"};
  }
  const std::vector<Pin> pins = PinsOfVersionManagers(tree, {tool});
  return pins.empty() ? Pin{} : pins.front();
}

Pin JdkPin(const Tree& tree) {
  const std::vector<Pin> own = PinsInFile(tree, ".java-version");
  const Pin pin = own.empty() ? JvmPin(tree, "java") : own.front();
  // GraalVM has a version of its own before Java's.
  static const LazyRE2 kInGraal = {R"((?:\+java|\.r)(\d+))", RE2::Latin1};
  const std::optional<Captures> graal = FirstMatch(pin.version, *kInGraal);
  const int release = graal ? NumberIn((*graal)[1]) : JavaReleaseIn(pin.version);
  return release == 0 ? Pin{} : Pin{absl::StrCat(release), pin.origin};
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

  std::string Text() const {
    return absl::StrCat(">=", lowest_, highest_ == kAny ? "" : absl::StrCat(",<", highest_ + 1));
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

Pin JavaForPoms(const Poms& poms) {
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
  return {range.Text(), "pom.xml"};
}

struct ToolVersion {
  int major = 0;
  int minor = 0;

  auto operator<=>(const ToolVersion&) const = default;
};

// The first, of a version or a range.
ToolVersion ToolVersionIn(absl::string_view text) {
  static const LazyRE2 kVersion = {R"(^[\[(]?\s*(\d+)(?:\.(\d+))?)", RE2::Latin1};
  const std::optional<Captures> version = FirstMatch(text, *kVersion);
  return version ? ToolVersion{NumberIn((*version)[1]), NumberIn((*version)[2])} : ToolVersion{};
}

// The release that a wrapper would download, or else what a version manager pins.
Pin WrapperPin(const Tree& tree, const std::string& tool, const std::string& properties) {
  const RE2 address(absl::StrCat(R"((?m)^\s*distributionUrl.*[/-])", tool, R"(-(\d+(?:\.\d+)+))"),
                    RE2::Latin1);
  const std::optional<Captures> version = FirstMatch(TextOf(tree, properties), address);
  return version ? Pin{std::string((*version)[1]), properties} : JvmPin(tree, tool);
}

Pin MavenForPoms(const Poms& poms, bool is_pinned) {
  ToolVersion lowest;
  for (const std::string& text :
       poms.ValuesAt("build//requireMavenVersion/version | prerequisites/maven")) {
    lowest = std::max(lowest, ToolVersionIn(text));
  }
  // Before 3.9, the plugins that a pom gets by default compile for Java 5 and run no JUnit 5 test.
  const bool has_old_defaults =
      poms.ValuesAt(kCompilerLevels).empty() ||
      (poms.ValuesAt("build//plugin[artifactId='maven-surefire-plugin']/version").empty() &&
       !poms.ValuesAt(".//dependency/groupId[.='org.junit.jupiter']").empty());
  // What a parent or a third party's plugin asks for is not known until it has been downloaded.
  const bool has_unknown_needs =
      poms.root().child("parent") ||
      !poms.ValuesAt("build//plugin/groupId[.!='org.apache.maven.plugins']").empty();
  if (!is_pinned && (has_old_defaults || has_unknown_needs) && lowest < ToolVersion{3, 9}) {
    return {">=3.9", "a pom.xml that leaves its Maven open"};
  }
  if (lowest.major == 0) return {};
  return {absl::StrCat(">=", lowest.major, ".", lowest.minor), "pom.xml"};
}

Pin JavaForGradle(const Tree& tree, ToolVersion gradle) {
  // The newest long-term JDK that each Gradle runs on, from the version that it is listed with.
  constexpr std::pair<ToolVersion, int> kNewestJdk[] = {
      {{1, 0}, 8}, {{5, 0}, 11}, {{7, 3}, 17}, {{8, 5}, 21}, {{9, 1}, 25}};
  static const LazyRE2 kToolchain = {
      R"((?:JavaLanguageVersion\.of|jvmToolchain)\s*\(\s*["']?(\d+))", RE2::Latin1};
  static const LazyRE2 kLevel = {
      R"((?:(?:source|target)Compatibility|options\.release)(?:\.set)?[\s=('"]*(?:JavaVersion\.VERSION_)?([\d._]+))",
      RE2::Latin1};
  JdkRange range;
  // A build that names no Gradle may get the newest.
  if (gradle.major == 0 || gradle.major >= 9) range.AtLeast(17);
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
  return {range.Text(), "the Gradle build"};
}

std::vector<v1::ToolchainNeed> Joined(const ToolchainNeeds& java, const ToolchainNeeds& tool) {
  std::vector<v1::ToolchainNeed> needs = java.List();
  std::ranges::move(tool.List(), std::back_inserter(needs));
  return needs;
}

}  // namespace

std::vector<v1::ToolchainNeed> MavenToolchains(const Tree& tree, const v1::Commands& commands) {
  if (UseOfToolchain(commands, "gradlew?") == ToolchainUse::kYes) return {};
  const ToolchainUse use = UseOfToolchain(commands, "mvnw?|javac?|ant|sbt");
  if (use == ToolchainUse::kNo) return {};
  ToolchainNeeds java("java", use);
  java.Prefer(JdkPin(tree));
  if (!tree.contains("pom.xml")) return java.List();
  const Poms poms(tree);
  java.Prefer(JavaForPoms(poms));
  const ToolchainUse use_of_maven = UseOfToolchain(commands, "mvn");
  if (use_of_maven == ToolchainUse::kNo) return java.List();
  ToolchainNeeds maven("maven", use_of_maven);
  const Pin pin = WrapperPin(tree, "maven", ".mvn/wrapper/maven-wrapper.properties");
  maven.Prefer(pin);
  maven.Prefer(MavenForPoms(poms, !pin.version.empty()));
  return Joined(java, maven);
}

std::vector<v1::ToolchainNeed> GradleToolchains(const Tree& tree, const v1::Commands& commands) {
  if (UseOfToolchain(commands, "gradlew?") != ToolchainUse::kYes) return {};
  const Pin pin = WrapperPin(tree, "gradle", "gradle/wrapper/gradle-wrapper.properties");
  const ToolVersion version = ToolVersionIn(pin.version);
  ToolchainNeeds java("java", ToolchainUse::kYes);
  const Pin jdk = JdkPin(tree);
  java.Prefer(jdk.version.empty() ? JavaForGradle(tree, version) : jdk);
  if (UseOfToolchain(commands, "gradle") != ToolchainUse::kYes) return java.List();
  ToolchainNeeds gradle("gradle", ToolchainUse::kYes);
  // The hook needs Gradle 5, which builds most of what was written for an earlier one.
  gradle.Prefer(version.major == 0 || version.major >= 5 ? pin : Pin{"5", pin.origin});
  return Joined(java, gradle);
}

}  // namespace fixrunner::orchestrator
