#include "web-gateway/ui_files.h"

#include <Poco/DeflatingStream.h>
#include <Poco/Net/NameValueCollection.h>

#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/files.h"
#include "common/status.h"

namespace fixrunner::gateway {
namespace {

namespace fs = std::filesystem;

// Pages show what untrusted code printed. Even if that became markup, it could run and load
// nothing, and Trusted Types keeps scripts from turning text into markup in the first place.
constexpr char kContentSecurityPolicy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "font-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'";

std::string ContentTypeOf(const fs::path& name) {
  const fs::path extension = name.extension();
  if (extension == ".html") return "text/html; charset=utf-8";
  if (extension == ".js") return "text/javascript; charset=utf-8";
  if (extension == ".css") return "text/css; charset=utf-8";
  if (extension == ".json") return "application/json; charset=utf-8";
  if (extension == ".svg") return "image/svg+xml";
  return "application/octet-stream";
}

// An asset's name has a hash of its content in it.
std::string CacheRuleOf(const std::string& name) {
  return name.starts_with("assets/") ? "public, max-age=31536000, immutable" : "no-cache";
}

std::string Gzip(const std::string& data) {
  std::ostringstream packed;
  Poco::DeflatingOutputStream packer(packed, Poco::DeflatingStreamBuf::STREAM_GZIP);
  packer << data;
  packer.close();
  return std::move(packed).str();
}

bool AcceptsGzip(const Request& request) {
  const std::string header = absl::AsciiStrToLower(request.Header("Accept-Encoding"));
  for (const absl::string_view offer : absl::StrSplit(header, ',')) {
    std::string coding;
    Poco::Net::NameValueCollection parameters;
    Poco::Net::MessageHeader::splitParameters(std::string(offer), coding, parameters);
    if (coding != "gzip") continue;
    double weight = 1;
    return !parameters.has("q") || (absl::SimpleAtod(parameters.get("q"), &weight) && weight > 0);
  }
  return false;
}

}  // namespace

absl::StatusOr<UiFiles> UiFiles::Load(const fs::path& folder) {
  UiFiles ui;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder, error)) {
    if (!entry.is_regular_file()) continue;
    File& file = ui.files_[absl::AsciiStrToLower(entry.path().lexically_relative(folder).string())];
    ASSIGN_OR_RETURN(file.plain, ReadFile(entry.path()));
    file.gzipped = Gzip(file.plain);
  }
  if (error) return absl::NotFoundError(absl::StrCat(folder.string(), ": ", error.message()));
  return ui;
}

absl::StatusOr<Reply> UiFiles::Serve(const std::string& name, const Request& request) const {
  if (files_.empty()) return absl::NotFoundError("the web UI is not installed");
  const auto found = files_.find(name);
  if (found == files_.end()) return absl::NotFoundError("not found");

  const bool gzip = AcceptsGzip(request);
  Reply reply{.content_type = ContentTypeOf(name),
              .body = gzip ? found->second.gzipped : found->second.plain,
              .headers = {{"Cache-Control", CacheRuleOf(name)},
                          {"Vary", "Accept-Encoding"},
                          {"Content-Security-Policy", kContentSecurityPolicy},
                          {"Referrer-Policy", "same-origin"}}};
  if (gzip) reply.headers.emplace_back("Content-Encoding", "gzip");
  return reply;
}

}  // namespace fixrunner::gateway
