// Java reads neither HOME, the proxy variables nor the machine's CA file, so it is told of each.

#include <pugixml.hpp>
#include <sstream>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/files.h"
#include "common/http/url.h"
#include "executor/machine/host_files.h"
#include "executor/machine/java_trust_store.h"
#include "executor/machine/toolchain_table.h"

namespace fixrunner::executor {
namespace {

namespace fs = std::filesystem;

constexpr const char* kTrustStorePath = ".config/java/cacerts";
// Names the trust store under HOME, until a command's own variables are made.
constexpr const char* kTrustStoreVariable = "FIXRUNNER_JAVA_TRUST_STORE";
constexpr const char* kMavenCacheVariable = "FIXRUNNER_MAVEN_CACHE";
constexpr const char* kMavenCacheId = "fixrunner-cache";

void ShowJava(const Toolchains& toolchains, View& view) {
  view.Show("/etc/maven/m2.conf");
  view.Show("/etc/maven/logging/simplelogger.properties");
  for (const fs::path& folder : EntriesOf("/etc", "java")) {
    view.Show(folder);
    view.Hide(folder / "management/jmxremote.password");
  }
  if (toolchains.environment().contains("JAVA_HOME")) {
    toolchains.ShowProgram(fs::path(toolchains.environment().at("JAVA_HOME")) / "bin/java", view);
  }
}

void ReadCertificates(const Account& account, Registries& registries) {
  for (const std::string& file :
       {account.Variable({"SSL_CERT_FILE"}), std::string("/etc/ssl/certs/ca-certificates.crt"),
        std::string("/etc/pki/tls/certs/ca-bundle.crt"), std::string("/etc/ssl/cert.pem")}) {
    std::string store = TrustStoreOf(ReadFile(file).value_or(""));
    if (store.empty()) continue;
    registries.home_files[kTrustStorePath] = std::move(store);
    registries.online_environment[kTrustStoreVariable] = kTrustStorePath;
    return;
  }
}

std::string TextIn(pugi::xml_node parent, const char* name) {
  return std::string(absl::StripAsciiWhitespace(parent.child_value(name)));
}

void PutText(pugi::xml_node parent, const char* name, const std::string& text) {
  if (!text.empty()) parent.append_child(name).text().set(text.c_str());
}

// Builds the settings.xml of commands from the operator's.
class MavenSettings {
 public:
  explicit MavenSettings(Registries& registries) : registries_(registries) {
    pugi::xml_node settings = document_.append_child("settings");
    mirrors_ = settings.append_child("mirrors");
    profile_ = settings.append_child("profiles").append_child("profile");
    PutText(profile_, "id", "fixrunner");
    profile_.append_child("repositories");
    profile_.append_child("pluginRepositories");
    PutText(settings.append_child("activeProfiles"), "activeProfile", "fixrunner");
  }

  // As a repository before all others, from which Maven copies what it finds. Maven remembers where
  // each file came from, so later commands must know the repository too, though it is empty there.
  void AddCache(const fs::path& folder) {
    for (const auto& [list, item] : kRepositoryLists) {
      pugi::xml_node repository = profile_.child(list).append_child(item);
      PutText(repository, "id", kMavenCacheId);
      PutText(repository, "url", absl::StrCat("file://${env.", kMavenCacheVariable, "}"));
      PutText(repository.append_child("releases"), "checksumPolicy", "ignore");
      PutText(repository.append_child("snapshots"), "enabled", "false");
    }
    registries_.environment[kMavenCacheVariable] = "/nonexistent";
    const auto use = [](const fs::path& cache, CommandPlan& plan) {
      plan.environment[kMavenCacheVariable] =
          absl::StrReplaceAll(cache.native(), {{"%", "%25"}, {" ", "%20"}, {"#", "%23"}});
    };
    registries_.caches.push_back({.name = "maven", .folder = folder, .use_read_only = use});
    is_needed_ = true;
  }

  void Add(pugi::xml_node settings) {
    for (const pugi::xml_node mirror : settings.child("mirrors").children("mirror")) {
      AddMirror(mirror);
    }
    std::set<std::string> active;
    for (const pugi::xml_node id : settings.child("activeProfiles").children("activeProfile")) {
      active.emplace(absl::StripAsciiWhitespace(id.child_value()));
    }
    for (const pugi::xml_node profile : settings.child("profiles").children("profile")) {
      if (active.contains(TextIn(profile, "id")) ||
          TextIn(profile.child("activation"), "activeByDefault") == "true") {
        AddRepositories(profile);
      }
    }
    for (const pugi::xml_node proxy : settings.child("proxies").children("proxy")) {
      if (TextIn(proxy, "active") == "false") continue;
      const std::string url = ProxyUrl(TextIn(proxy, "host"), TextIn(proxy, "port"),
                                       TextIn(proxy, "username"), TextIn(proxy, "password"));
      OfferUpstream(url, url, registries_);
    }
    if (settings.child("servers").child("server")) registries_.withheld.emplace("Maven");
  }

  // Empty without a host.
  static std::string ProxyUrl(const std::string& host, const std::string& port,
                              const std::string& user, const std::string& password) {
    if (host.empty()) return "";
    return absl::StrCat(
        "http://",
        user.empty() ? "" : absl::StrCat(PercentEncoded(user), ":", PercentEncoded(password), "@"),
        host, ":", port.empty() ? "8080" : port);
  }

  void Write() const {
    if (!is_needed_) return;
    std::ostringstream text;
    document_.save(text);
    registries_.home_files[".m2/settings.xml"] = text.str();
  }

  const std::string& mirror_of_central() const { return mirror_of_central_; }

 private:
  static constexpr std::pair<const char*, const char*> kRepositoryLists[] = {
      {"repositories", "repository"}, {"pluginRepositories", "pluginRepository"}};

  // A null node for an address that takes a value from elsewhere, which may be a secret.
  pugi::xml_node CopyInto(pugi::xml_node list, pugi::xml_node source) {
    const std::string url = TextIn(source, "url");
    if (url.empty() || absl::StrContains(url, "${") || TextIn(source, "blocked") == "true")
      return {};
    pugi::xml_node copy = list.append_child(source.name());
    PutText(copy, "id", TextIn(source, "id"));
    PutText(copy, "url", registries_.Admit("Maven", url));
    is_needed_ = true;
    return copy;
  }

  void AddMirror(pugi::xml_node mirror) {
    const pugi::xml_node copy = CopyInto(mirrors_, mirror);
    if (!copy) return;
    const std::string of = TextIn(mirror, "mirrorOf");
    const std::set<absl::string_view> ids = absl::StrSplit(of, absl::ByAnyChar(", "));
    PutText(copy, "mirrorOf", ids.contains("*") ? absl::StrCat(of, ",!", kMavenCacheId) : of);
    if (mirror_of_central_.empty() && !ids.contains("!central") &&
        (ids.contains("central") || ids.contains("*") || ids.contains("external:*"))) {
      mirror_of_central_ = TextIn(copy, "url");
    }
  }

  void AddRepositories(pugi::xml_node profile) {
    for (const auto& [list, item] : kRepositoryLists) {
      for (const pugi::xml_node repository : profile.child(list).children(item)) {
        pugi::xml_node copy = CopyInto(profile_.child(list), repository);
        for (const char* kind : {"releases", "snapshots"}) {
          PutText(copy.append_child(kind), "enabled", TextIn(repository.child(kind), "enabled"));
        }
      }
    }
  }

  Registries& registries_;
  pugi::xml_document document_;
  pugi::xml_node mirrors_;
  pugi::xml_node profile_;
  std::string mirror_of_central_;
  bool is_needed_ = false;
};

// Gradle has no setting for a mirror, and the operator's own init scripts may hold secrets.
constexpr absl::string_view kGradleMirrorScript = R"(def mirror = { repositories ->
    repositories.withType(MavenArtifactRepository).all { repository ->
        if (!repository.name.startsWith(ArtifactRepositoryContainer.DEFAULT_MAVEN_CENTRAL_REPO_NAME)) return
        repository.url = 'MIRROR'
        if (repository.hasProperty('allowInsecureProtocol')) repository.allowInsecureProtocol = true
    }
}
def inSettings = { settings ->
    mirror(settings.pluginManagement.repositories)
    if (settings.hasProperty('dependencyResolutionManagement')) mirror(settings.dependencyResolutionManagement.repositories)
}
if (gradle.gradleVersion.startsWith('5.')) gradle.settingsEvaluated(inSettings) else gradle.beforeSettings(inSettings)
gradle.allprojects { project ->
    mirror(project.buildscript.repositories)
    mirror(project.repositories)
}
)";

void ReadGradleSettings(const Account& account, const std::string& mirror, Registries& registries) {
  KeyValues values = AssignmentsOf(account.Folder("GRADLE_USER_HOME", account.home() / ".gradle") /
                                   "gradle.properties");
  const auto proxy = [&](const char* scheme) {
    const std::string key = absl::StrCat("systemProp.", scheme, ".proxy");
    return MavenSettings::ProxyUrl(values[key + "Host"], values[key + "Port"], values[key + "User"],
                                   values[key + "Password"]);
  };
  OfferUpstream(proxy("http"), proxy("https"), registries);
  // A daemon would outlive its command, or be looked for in a fork that lacks it.
  registries.home_files[".gradle/gradle.properties"] = "org.gradle.daemon=false\n";
  if (mirror.empty()) return;
  registries.home_files[".gradle/init.d/mirror.gradle"] =
      absl::StrReplaceAll(kGradleMirrorScript,
                          {{"MIRROR", absl::StrReplaceAll(mirror, {{"'", "%27"}, {"\\", "%5C"}})}});
}

void ReadJavaSettings(const Account& account, const Toolchains& toolchains,
                      Registries& registries) {
  ReadCertificates(account, registries);
  pugi::xml_document own;
  pugi::xml_document global;
  own.load_file((account.home() / ".m2/settings.xml").c_str());
  if (const fs::path prefix = toolchains.PrefixOf("mvn"); !prefix.empty()) {
    global.load_file((prefix / "conf/settings.xml").c_str());
  }
  const std::string local = TextIn(own.child("settings"), "localRepository");
  const fs::path cache = local.empty()
                             ? account.home() / ".m2/repository"
                             : account.Expand(absl::StrReplaceAll(local, {{"${user.home}", "~"}}));
  MavenSettings settings(registries);
  if (IsFolder(cache)) settings.AddCache(cache);
  settings.Add(own.child("settings"));
  settings.Add(global.child("settings"));
  settings.Write();
  if (!settings.mirror_of_central().empty()) {
    registries.online_environment["MVNW_REPOURL"] =
        std::string(absl::StripSuffix(settings.mirror_of_central(), "/"));
  }
  ReadGradleSettings(account, settings.mirror_of_central(), registries);
}

std::vector<std::string> ProxyProperties(const KeyValues& environment) {
  std::vector<std::string> options;
  for (const std::string scheme : {"http", "https"}) {
    const auto variable = environment.find(scheme + "_proxy");
    const auto url = variable == environment.end() ? std::nullopt : Url::Parse(variable->second);
    if (!url) continue;
    options.push_back(absl::StrCat("-D", scheme, ".proxyHost=", url->server.host));
    options.push_back(absl::StrCat("-D", scheme, ".proxyPort=", url->server.port));
  }
  if (options.empty()) return options;
  // Maven 3.9 and 4 heed them only when told to.
  options.insert(options.end(), {"-Daether.connector.http.useSystemProperties=true",
                                 "-Daether.transport.apache.useSystemProperties=true"});
  if (const auto bypass = environment.find("no_proxy"); bypass != environment.end()) {
    std::string hosts = "localhost|127.*|[::1]";
    for (const absl::string_view host : absl::StrSplit(bypass->second, ',')) {
      const absl::string_view name = absl::StripPrefix(host, ".");
      absl::StrAppend(&hosts, "|", name, "|*.", name);
    }
    options.push_back("-Dhttp.nonProxyHosts=" + hosts);
  }
  return options;
}

void AdjustJavaEnvironment(const CommandSite& site, KeyValues& environment) {
  const auto store = environment.extract(kTrustStoreVariable);
  const bool installs = site.network == CommandNetwork::kInstall;
  std::vector<std::string> options;
  if (installs) options = ProxyProperties(environment);
  if (installs && store) {
    options.push_back(
        absl::StrCat("-Djavax.net.ssl.trustStore=\"", (site.home / store.mapped()).native(), "\""));
    options.emplace_back("-Djavax.net.ssl.trustStoreType=JKS");
  }
  // In a sandbox, the passwd file gives Java its home.
  if (!site.sandboxed) {
    environment["GRADLE_USER_HOME"] = site.home / ".gradle";
    // Maven splits its own variable at spaces.
    if (absl::StrContains(site.home.native(), ' ')) {
      options.push_back(absl::StrCat("-Duser.home=\"", site.home.native(), "\""));
    } else {
      environment["MAVEN_OPTS"] = "-Duser.home=" + site.home.native();
    }
  }
  // Every JVM reads this, the wrappers' and Gradle's daemon too. But each says so on stderr, where
  // a test might see it.
  if (!options.empty()) environment["JAVA_TOOL_OPTIONS"] = absl::StrJoin(options, " ");
}

}  // namespace

ToolchainRow JavaToolchain() {
  return {.programs = {"java", "javac", "mvn", "gradle"},
          .prefix_signs = {"lib/modules", "jre/lib/rt.jar", "bin/m2.conf", "lib/plugins"},
          .prefix_settings = {"conf/settings.xml"},
          .passed_variables = {"JAVA_HOME"},
          .show = ShowJava,
          .read_settings = ReadJavaSettings,
          .adjust_environment = AdjustJavaEnvironment};
}

}  // namespace fixrunner::executor
