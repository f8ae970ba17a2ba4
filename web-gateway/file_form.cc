#include "web-gateway/file_form.h"

#include <Poco/Exception.h>

#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/status.h"
#include "common/text.h"

// Poco's MultipartReader is not used: it adds a byte to a file whose last line starts like a
// boundary, as a zip comment ruled off with hyphens does.

namespace fixrunner::gateway {
namespace {

using Poco::Net::MessageHeader;
using Sink = std::function<absl::Status(absl::string_view)>;

// RFC 2046, section 5.1.1.
constexpr size_t kMaxBoundaryBytes = 70;
constexpr size_t kMaxHeaderBytes = 16 << 10;
constexpr size_t kReadBytes = 256 << 10;

absl::Status MissingFile() { return absl::NotFoundError("missing file"); }

absl::Status Malformed() { return Invalid("the multipart body is malformed or cut short"); }

absl::Status Discard(absl::string_view) { return absl::OkStatus(); }

// A header such as `form-data; name="file"`.
struct ParameterizedHeader {
  ParameterizedHeader(const MessageHeader& headers, const std::string& name) {
    MessageHeader::splitParameters(headers.get(name, ""), value, parameters);
    absl::AsciiStrToLower(&value);
  }
  std::string Parameter(const std::string& name) const { return parameters.get(name, ""); }

  std::string value;
  Poco::Net::NameValueCollection parameters;
};

// Cuts a stream at markers, in constant memory.
class Scanner {
 public:
  explicit Scanner(std::istream& in) : in_(in) {}

  // Gives `sink` all that comes before the marker, and goes past it.
  absl::Status ReadUntil(absl::string_view marker, const Sink& sink) {
    do {
      if (const size_t found = Unread().find(marker); found != absl::string_view::npos) {
        RETURN_IF_ERROR(sink(Take(found)));
        Take(marker.size());
        return absl::OkStatus();
      }
      // The tail may be the start of the marker.
      if (Unread().size() > marker.size()) {
        RETURN_IF_ERROR(sink(Take(Unread().size() - marker.size())));
      }
    } while (Refill());
    return Malformed();
  }

  bool LooksAt(absl::string_view text) {
    if (Unread().size() < text.size()) Refill();
    return absl::StartsWith(Unread(), text);
  }

 private:
  absl::string_view Unread() const { return absl::string_view(buffer_).substr(position_); }

  absl::string_view Take(size_t count) {
    const absl::string_view taken = Unread().substr(0, count);
    position_ += count;
    return taken;
  }

  bool Refill() {
    buffer_.erase(0, std::exchange(position_, 0));
    const size_t kept = buffer_.size();
    buffer_.resize(kept + kReadBytes);
    in_.read(&buffer_[kept], kReadBytes);
    buffer_.resize(kept + in_.gcount());
    return buffer_.size() > kept;
  }

  std::istream& in_;
  // The line end lets the first boundary be found like any other.
  std::string buffer_ = "\r\n";
  size_t position_ = 0;
};

absl::StatusOr<MessageHeader> ReadPartHeaders(Scanner& scanner) {
  std::string text;
  RETURN_IF_ERROR(scanner.ReadUntil("\r\n\r\n", [&](absl::string_view piece) {
    absl::StrAppend(&text, piece);
    return text.size() <= kMaxHeaderBytes ? absl::OkStatus() : Malformed();
  }));
  try {
    std::istringstream lines(absl::StrCat(absl::StripAsciiWhitespace(text), "\r\n\r\n"));
    MessageHeader headers;
    headers.read(lines);
    return headers;
  } catch (const Poco::Exception&) {
    return Malformed();
  }
}

}  // namespace

absl::Status ReadFileForm(const Request& request, absl::string_view field,
                          const FileReceiver& receiver) {
  const ParameterizedHeader type(request.head, "Content-Type");
  if (type.value != "multipart/form-data") return MissingFile();
  const std::string boundary = type.Parameter("boundary");
  if (boundary.empty() || boundary.size() > kMaxBoundaryBytes) return Malformed();
  const std::string delimiter = "\r\n--" + boundary;

  Scanner scanner(request.body);
  RETURN_IF_ERROR(scanner.ReadUntil(delimiter, Discard));
  bool found = false;
  while (!scanner.LooksAt("--")) {
    ASSIGN_OR_RETURN(const MessageHeader headers, ReadPartHeaders(scanner));
    const ParameterizedHeader disposition(headers, "Content-Disposition");
    const std::string filename = disposition.Parameter("filename");
    if (filename.empty()) {
      RETURN_IF_ERROR(scanner.ReadUntil(delimiter, Discard));
      continue;
    }
    if (std::exchange(found, true) || disposition.Parameter("name") != field) {
      return Invalid("the form must have one file, in the field ", Quoted(field));
    }
    // So browsers and curl write a quote in a file's name.
    const std::string name = absl::StrReplaceAll(filename, {{"%22", "\""}});
    RETURN_IF_ERROR(
        receiver.begin({ToValidUtf8(name), ParameterizedHeader(headers, "Content-Type").value}));
    RETURN_IF_ERROR(scanner.ReadUntil(delimiter, receiver.append));
  }
  return found ? absl::OkStatus() : MissingFile();
}

}  // namespace fixrunner::gateway
