#include "web-gateway/file_form.h"

#include <Poco/Exception.h>
#include <Poco/Net/MultipartReader.h>

#include <limits>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner {
namespace {

namespace net = Poco::Net;

// RFC 2046, section 5.1.1.
constexpr size_t kMaxBoundaryBytes = 70;

// A header such as `form-data; name="file"`.
struct ParameterizedHeader {
  ParameterizedHeader(const net::MessageHeader& headers, const std::string& name) {
    net::MessageHeader::splitParameters(headers.get(name, ""), value, parameters);
    absl::AsciiStrToLower(&value);
  }
  std::string Parameter(const std::string& name) const { return parameters.get(name, ""); }

  std::string value;
  net::NameValueCollection parameters;
};

absl::Status MissingFile() { return absl::NotFoundError("missing file"); }

absl::Status Malformed() {
  return absl::InvalidArgumentError("the multipart body is malformed or cut short");
}

absl::Status ReadParts(net::MultipartReader& reader, absl::string_view field,
                       const std::function<absl::Status(const FormFile&)>& receive) {
  bool found = false;
  for (bool last = false; !last;) {
    net::MessageHeader headers;
    reader.nextPart(headers);
    // Poco reads the end of a body that was cut short as one more part, with no headers.
    const ParameterizedHeader disposition(headers, "Content-Disposition");
    if (disposition.value != "form-data") return Malformed();

    auto& content = static_cast<net::MultipartInputStream&>(reader.stream());
    if (const std::string name = disposition.Parameter("filename"); !name.empty()) {
      if (found || disposition.Parameter("name") != field) {
        return absl::InvalidArgumentError(
            absl::StrCat("the form must have one file, in the field ", Quoted(field)));
      }
      found = true;
      const ParameterizedHeader type(headers, "Content-Type");
      RETURN_IF_ERROR(receive({ToValidUtf8(name), type.value, content}));
    }
    content.ignore(std::numeric_limits<std::streamsize>::max());
    if (content.bad()) return Malformed();
    last = content.lastPart();
  }
  return found ? absl::OkStatus() : MissingFile();
}

}  // namespace

absl::Status ReadFileForm(const Request& request, absl::string_view field,
                          const std::function<absl::Status(const FormFile&)>& receive) {
  const ParameterizedHeader type(request.head, "Content-Type");
  if (type.value != "multipart/form-data") return MissingFile();
  const std::string boundary = type.Parameter("boundary");
  if (boundary.empty() || boundary.size() > kMaxBoundaryBytes) return Malformed();

  // Poco cannot read a form with no fields, which is only `--boundary--` and maybe a line end.
  const int64_t length = request.head.getContentLength64();
  if (length >= 0 && length <= std::ssize(boundary) + 6) return MissingFile();

  try {
    net::MultipartReader reader(request.body, boundary);
    return ReadParts(reader, field, receive);
  } catch (const Poco::Exception&) {
    return Malformed();
  }
}

}  // namespace fixrunner
