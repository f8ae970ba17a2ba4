// The formats are those of git's manual pages gitformat-pack and gitformat-index, in version 2.

#include "orchestrator/trees/git_repository.h"

#include <openssl/evp.h>
#include <re2/re2.h>
#include <zlib.h>

#include <algorithm>
#include <array>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/types/span.h"
#include "common/left_out.h"
#include "common/status.h"

namespace fixrunner::orchestrator {
namespace {

constexpr size_t kPackBytes = size_t{32} << 20;
// For a source that has no commit of its own.
constexpr int64_t kDefaultCommitTime = 946'684'800;
constexpr absl::string_view kZeroByte("\0", 1);

constexpr char kRepositorySettings[] =
    "[core]\n"
    "\trepositoryformatversion = 0\n"
    "\tfilemode = true\n"
    "\tbare = false\n"
    "\tlogallrefupdates = true\n"
    // A fork that is a copy keeps only the sizes and the times of modification.
    "\tcheckStat = minimal\n"
    "\ttrustctime = false\n"
    "[user]\n"
    "\tname = fixrunner\n"
    "\temail = fixrunner@localhost\n";
// The files are committed as they were checked out, so git must not convert them again.
constexpr char kNoConversion[] = "* -text -ident -filter -working-tree-encoding\n";

struct ObjectType {
  const char* name;
  int code;
};
constexpr ObjectType kCommitObject = {"commit", 1};
constexpr ObjectType kTreeObject = {"tree", 2};
constexpr ObjectType kBlobObject = {"blob", 3};

std::string Sha1(absl::string_view first, absl::string_view second = "") {
  static const EVP_MD* const kind = EVP_MD_fetch(nullptr, "SHA1", nullptr);
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free);
  std::string sum(20, '\0');
  EVP_DigestInit_ex(context.get(), kind, nullptr);
  for (const absl::string_view part : {first, second}) {
    EVP_DigestUpdate(context.get(), part.data(), part.size());
  }
  EVP_DigestFinal_ex(context.get(), reinterpret_cast<unsigned char*>(sum.data()), nullptr);
  return sum;
}

void AppendBigEndian(std::string& out, uint64_t number, int bytes = 4) {
  while (bytes-- > 0) out.push_back(static_cast<char>(number >> (8 * bytes)));
}

const Bytef* ZlibBytes(absl::string_view text) {
  return reinterpret_cast<const Bytef*>(text.data());
}

// A zlib stream of stored blocks. Setting zlib up for each small file would cost more than the
// rest.
void AppendUncompressed(std::string& out, absl::string_view data) {
  const uLong sum = adler32_z(1, ZlibBytes(data), data.size());
  out += "\x78\x01";
  do {
    const size_t size = std::min<size_t>(data.size(), 0xffff);
    out.push_back(size == data.size() ? 1 : 0);
    for (const size_t byte : {size, size >> 8, ~size, ~size >> 8}) {
      out.push_back(static_cast<char>(byte));
    }
    out.append(data.data(), size);
    data.remove_prefix(size);
  } while (!data.empty());
  AppendBigEndian(out, sum);
}

void AppendCompressed(std::string& out, absl::string_view data) {
  const size_t start = out.size();
  uLongf size = compressBound(data.size());
  out.resize(start + size);
  compress2(reinterpret_cast<Bytef*>(&out[start]), &size, ZlibBytes(data), data.size(),
            Z_BEST_SPEED);
  out.resize(start + size);
}

std::string ObjectId(ObjectType type, absl::string_view content) {
  return Sha1(absl::StrCat(type.name, " ", content.size(), kZeroByte), content);
}

class Pack {
 public:
  explicit Pack(bool small) : append_(small ? AppendCompressed : AppendUncompressed) {}

  // Gives the object's id.
  std::string Add(ObjectType type, absl::string_view content) {
    std::string id = ObjectId(type, content);
    if (entries_.contains(id)) return id;
    const size_t offset = bytes_.size();
    size_t byte = (type.code << 4) | (content.size() & 0x0f);
    for (size_t rest = content.size() >> 4; rest != 0; rest >>= 7) {
      bytes_.push_back(static_cast<char>(byte | 0x80));
      byte = rest & 0x7f;
    }
    bytes_.push_back(static_cast<char>(byte));
    append_(bytes_, content);
    entries_[id] = {offset, crc32_z(0, ZlibBytes(bytes_) + offset, bytes_.size() - offset)};
    return id;
  }

  size_t size() const { return bytes_.size(); }

  // The pack and its index.
  Change Finish() && {
    std::string header = "PACK";
    AppendBigEndian(header, 2);
    AppendBigEndian(header, entries_.size());
    bytes_.replace(0, header.size(), header);
    const std::string sum = Sha1(bytes_);
    bytes_ += sum;

    std::string index = "\xfftOc";
    AppendBigEndian(index, 2);
    std::array<size_t, 256> counts{};
    for (const auto& [id, entry] : entries_) ++counts[static_cast<uint8_t>(id[0])];
    size_t total = 0;
    for (const size_t count : counts) AppendBigEndian(index, total += count);
    for (const auto& [id, entry] : entries_) index += id;
    for (const auto& [id, entry] : entries_) AppendBigEndian(index, entry.checksum);
    for (const auto& [id, entry] : entries_) AppendBigEndian(index, entry.offset);
    index += sum;
    index += Sha1(index);
    const std::string name = ".git/objects/pack/pack-" + absl::BytesToHexString(sum);
    return {{name + ".pack", File(std::move(bytes_))}, {name + ".idx", File(std::move(index))}};
  }

 private:
  struct Entry {
    size_t offset;
    uLong checksum;
  };

  void (*append_)(std::string&, absl::string_view);
  std::string bytes_ = std::string(12, '\0');  // Room for the header.
  std::map<std::string, Entry> entries_;
};

struct CommittedFile {
  absl::string_view path;
  uint32_t mode;
  std::string id;
};

uint32_t GitModeOf(v1::FileKind kind) {
  if (kind == v1::FILE_KIND_SYMLINK) return 0120000;
  return kind == v1::FILE_KIND_EXECUTABLE ? 0100755 : 0100644;
}

// Takes the files under `folder` from the front of `files`, and gives the id of its tree. Whole
// paths in byte order are in the order that git wants of each tree's entries.
std::string AddFolder(absl::string_view folder, absl::Span<const CommittedFile>& files,
                      Pack& pack) {
  std::string entries;
  while (!files.empty() && files.front().path.substr(0, folder.size()) == folder) {
    const CommittedFile& file = files.front();
    const size_t slash = file.path.find('/', folder.size());
    const absl::string_view name = file.path.substr(0, slash).substr(folder.size());
    if (slash == file.path.npos) {
      absl::StrAppendFormat(&entries, "%o %s%c%s", file.mode, name, 0, file.id);
      files.remove_prefix(1);
    } else {
      absl::StrAppend(&entries, "40000 ", name, kZeroByte,
                      AddFolder(file.path.substr(0, slash + 1), files, pack));
    }
  }
  return pack.Add(kTreeObject, entries);
}

// With no times or sizes, so git compares each file's content when it is first asked.
std::string IndexOf(const std::vector<CommittedFile>& files) {
  constexpr size_t kAssumeUnchanged = 0x8000;
  constexpr size_t kLongName = 0xfff;
  std::string index = "DIRC";
  AppendBigEndian(index, 2);
  AppendBigEndian(index, files.size());
  for (const CommittedFile& file : files) {
    const size_t start = index.size();
    index.append(24, '\0');
    AppendBigEndian(index, file.mode);
    index.append(12, '\0');
    index += file.id;
    AppendBigEndian(
        index,
        std::min(file.path.size(), kLongName) | (IsEnvFile(file.path) ? kAssumeUnchanged : 0), 2);
    absl::StrAppend(&index, file.path);
    index.append(8 - (index.size() - start) % 8, '\0');
  }
  return index + Sha1(index);
}

// A request may name any tag, and the name becomes a path.
bool IsTagName(const std::string& tag) {
  static const LazyRE2 kForbidden = {
      R"([[:cntrl:] ~^:?*\[\\]|\.\.|@\{|//|(^|/)\.|^/|[./]$|\.lock(/|$))"};
  return !tag.empty() && tag.size() < 250 && !RE2::PartialMatch(tag, *kForbidden);
}

}  // namespace

absl::Status WriteGitRepository(const Tree& tree, const v1::Revision& revision, const Tree* earlier,
                                const std::function<absl::Status(const Change&)>& write,
                                bool small) {
  std::optional<Pack> pack(std::in_place, small);
  std::vector<CommittedFile> files;
  files.reserve(tree.size());
  for (const auto& [path, file] : tree) {
    const absl::string_view content = IsEnvFile(path) ? "" : file.content();
    const File* known = earlier == nullptr ? nullptr : FindFile(*earlier, path);
    files.push_back({path, GitModeOf(file.kind()),
                     known != nullptr && *known == file ? ObjectId(kBlobObject, content)
                                                        : pack->Add(kBlobObject, content)});
    if (pack->size() <= kPackBytes) continue;
    RETURN_IF_ERROR(write(std::move(*pack).Finish()));
    pack.emplace(small);
  }
  absl::Span<const CommittedFile> rest = files;
  const std::string root = absl::BytesToHexString(AddFolder("", rest, *pack));
  const int64_t time = revision.committed_at().seconds();
  const std::string who = absl::StrCat("fixrunner <fixrunner@localhost> ",
                                       time > 0 ? time : kDefaultCommitTime, " +0000");
  const File commit(absl::BytesToHexString(pack->Add(
                        kCommitObject, absl::StrCat("tree ", root, "\nauthor ", who, "\ncommitter ",
                                                    who, "\n\nThe source as it was given\n"))) +
                    "\n");
  // Annotated, since a plain `git describe` sees no other kind.
  std::string tag;
  if (IsTagName(revision.tag())) {
    tag = pack->Add({"tag", 4}, absl::StrCat("object ", commit.content(), "type commit\ntag ",
                                             revision.tag(), "\ntagger ", who, "\n\nRelease\n"));
  }

  Change last = std::move(*pack).Finish();
  last.emplace(kGitIndex, File(IndexOf(files)));
  last.emplace(".git/HEAD", File("ref: refs/heads/main\n"));
  last.emplace(".git/refs/heads/main", commit);
  if (!tag.empty()) {
    last.emplace(".git/refs/tags/" + revision.tag(), File(absl::BytesToHexString(tag) + "\n"));
  }
  if (earlier == nullptr) {
    last.emplace(".git/config", File(kRepositorySettings));
    last.emplace(".git/info/attributes", File(kNoConversion));
    last.emplace(".git/info/exclude", File(""));
    // Installers of hooks expect the folder.
    last.emplace(".git/hooks/README", File("Git runs the programs in this folder.\n"));
  }
  return write(last);
}

}  // namespace fixrunner::orchestrator
