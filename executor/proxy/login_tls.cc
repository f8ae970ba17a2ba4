#include "executor/proxy/login_tls.h"

#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/certificates.h"
#include "common/status.h"

namespace fixrunner::executor {
namespace {

namespace fs = std::filesystem;

template <typename Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

struct Identity {
  Owned<EVP_PKEY> key{EVP_EC_gen("P-256"), EVP_PKEY_free};
  Owned<X509> certificate{X509_new(), X509_free};
};

absl::Status CannotMakeCertificate() {
  return absl::InternalError("cannot make a certificate for REGISTRY_LOGINS");
}

bool IsNumericHost(const std::string& host) {
  return absl::StrContains(host, ':') || host.find_first_not_of("0123456789.") == host.npos;
}

// `issuer` may be `subject` itself.
bool Issue(const Identity& subject, const char* name, int64_t serial, const Identity& issuer,
           const std::vector<std::pair<int, std::string>>& extensions) {
  constexpr int64_t kDay = 86'400;
  X509* certificate = subject.certificate.get();
  X509_set_version(certificate, X509_VERSION_3);
  ASN1_INTEGER_set(X509_get_serialNumber(certificate), serial);
  X509_gmtime_adj(X509_getm_notBefore(certificate), -kDay);
  X509_gmtime_adj(X509_getm_notAfter(certificate), 30 * kDay);
  X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>(name), -1, -1, 0);
  X509_set_issuer_name(certificate, X509_get_subject_name(issuer.certificate.get()));
  if (X509_set_pubkey(certificate, subject.key.get()) != 1) return false;
  X509V3_CTX context;
  X509V3_set_ctx(&context, issuer.certificate.get(), certificate, nullptr, nullptr, 0);
  for (const auto& [kind, value] : extensions) {
    const Owned<X509_EXTENSION> extension(
        X509V3_EXT_conf_nid(nullptr, &context, kind, value.c_str()), X509_EXTENSION_free);
    if (extension == nullptr || X509_add_ext(certificate, extension.get(), -1) != 1) return false;
  }
  return X509_sign(certificate, issuer.key.get(), EVP_sha256()) > 0;
}

std::string PemOf(X509* certificate) {
  const Owned<BIO> text(BIO_new(BIO_s_mem()), BIO_free_all);
  PEM_write_bio_X509(text.get(), certificate);
  char* data = nullptr;
  const auto size = static_cast<size_t>(BIO_get_mem_data(text.get(), &data));
  return {data, size};
}

// Adds the file's certificates to both, and nothing else that it holds.
void Trust(const fs::path& file, X509_STORE* store, std::set<std::string>& pems) {
  const Owned<BIO> text(BIO_new_file(file.c_str(), "r"), BIO_free_all);
  while (text != nullptr) {
    const Owned<X509> certificate(PEM_read_bio_X509(text.get(), nullptr, nullptr, nullptr),
                                  X509_free);
    if (certificate == nullptr) return;
    if (pems.insert(PemOf(certificate.get())).second) X509_STORE_add_cert(store, certificate.get());
  }
}

}  // namespace

bool HoldsCertificates(const fs::path& file) {
  constexpr uintmax_t kLargestBundle = uintmax_t{8} << 20;
  std::error_code error;
  return fs::file_size(file, error) <= kLargestBundle &&
         absl::StrContains(ReadFile(file).value_or(""), "-----BEGIN CERTIFICATE-----");
}

absl::StatusOr<std::shared_ptr<const LoginTls>> LoginTls::Create(
    const std::vector<Login>& logins, const std::vector<fs::path>& files) {
  const Identity authority;
  if (!Issue(authority, "fixrunner install proxy", 1, authority,
             {{NID_basic_constraints, "critical,CA:TRUE"},
              {NID_key_usage, "critical,keyCertSign"},
              {NID_subject_key_identifier, "hash"}})) {
    return CannotMakeCertificate();
  }
  auto tls = std::make_shared<LoginTls>();
  for (const Login& login : logins) {
    const std::string& host = login.registry.server.host;
    const Identity server;
    const std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
    if (!Issue(server, "registry", std::ssize(tls->servers_) + 2, authority,
               {{NID_subject_alt_name, absl::StrCat(IsNumericHost(host) ? "IP:" : "DNS:", host)},
                {NID_ext_key_usage, "serverAuth"},
                {NID_authority_key_identifier, "keyid"}}) ||
        SSL_CTX_use_cert_and_key(context.get(), server.certificate.get(), server.key.get(), nullptr,
                                 1) != 1) {
      return CannotMakeCertificate();
    }
    tls->servers_.emplace(host, context);
  }

  tls->client_.reset(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  SSL_CTX_set_verify(tls->client_.get(), SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_default_verify_dir(tls->client_.get());
  std::set<fs::path> sources;
  std::error_code error;
  for (const fs::path& file : files) sources.insert(fs::canonical(file, error));
  for (const char* file : {X509_get_default_cert_file(), MachineAuthorities()}) {
    if (file != nullptr) sources.insert(fs::canonical(file, error));
  }
  std::set<std::string> pems;
  for (const fs::path& file : sources)
    Trust(file, SSL_CTX_get_cert_store(tls->client_.get()), pems);
  tls->authorities_ = PemOf(authority.certificate.get()) + absl::StrJoin(pems, "");
  return tls;
}

absl::Status LoginTls::AcceptAs(const std::string& host, Connection& client) const {
  const std::shared_ptr<SSL> session(SSL_new(servers_.at(host).get()), SSL_free);
  SSL_set_accept_state(session.get());
  return client.StartTls(session);
}

absl::Status LoginTls::ConnectTo(const std::string& host, Connection& registry) const {
  const std::shared_ptr<SSL> session(SSL_new(client_.get()), SSL_free);
  SSL_set_connect_state(session.get());
  if (SSL_set1_host(session.get(), host.c_str()) != 1) return Invalid("the host's name is unfit");
  if (!IsNumericHost(host)) SSL_set_tlsext_host_name(session.get(), host.c_str());
  const absl::Status started = registry.StartTls(session);
  return started.ok() ? started : WithContext(started, "no TLS connection to " + host);
}

}  // namespace fixrunner::executor
