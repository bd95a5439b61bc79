// A login plugin for the server, as hosted ones have for tokens: it asks for the password in clear text, and takes the
// first line of the file that the account names. The server installs no header, so its structures are declared here.

#include <cstring>
#include <fstream>
#include <string>

namespace {

struct Channel {
  int (*read_packet)(Channel* channel, unsigned char** packet);
};

// The start of MYSQL_SERVER_AUTH_INFO.
struct Login {
  char* user;
  unsigned user_length;
  const char* stored;
  size_t stored_length;
};

int authenticate(Channel* channel, Login* login) {
  constexpr int kAccepted = -1;
  constexpr int kRefused = 0;
  unsigned char* packet = nullptr;
  const int size = channel->read_packet(channel, &packet);
  std::string token;
  std::getline(std::ifstream(std::string(login->stored, login->stored_length)), token);
  return size > 1 && token == std::string(packet, packet + size - 1) ? kAccepted : kRefused;
}

int generate(char* stored, unsigned* stored_length, const char* typed, unsigned length) {
  std::memcpy(stored, typed, *stored_length = length);
  return 0;
}

int validate(char* /*stored*/, unsigned /*length*/) { return 0; }

int set_salt(const char* /*stored*/, unsigned /*length*/, unsigned char* /*salt*/, unsigned char* salt_length) {
  return *salt_length = 0;
}

// st_mysql_auth.
struct Authentication {
  int version = 0x0201;
  const char* client_plugin = "mysql_clear_password";
  decltype(&authenticate) authenticate_user = authenticate;
  decltype(&generate) generate_string = generate;
  decltype(&validate) validate_string = validate;
  decltype(&set_salt) salt = set_salt;
  unsigned long flags = 0;
  void* compare_password = nullptr;
} authentication;

}  // namespace

// st_mysql_plugin.
struct Plugin {
  int type = 0;
  void* info = nullptr;
  const char* name = nullptr;
  const char* author = "";
  const char* description = "";
  int licence = 0;
  void* init = nullptr;
  void* check_uninstall = nullptr;
  void* deinit = nullptr;
  unsigned version = 0;
  void* status_variables = nullptr;
  void* system_variables = nullptr;
  void* reserved = nullptr;
  unsigned long flags = 0;
};

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,misc-use-internal-linkage): the server's names
extern "C" {
int _mysql_plugin_interface_version_ = 0x010B;
int _mysql_sizeof_struct_st_plugin_ = sizeof(Plugin);
Plugin _mysql_plugin_declarations_[] = {{.type = 7, .info = &authentication, .name = "token_file"}, {}};
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,misc-use-internal-linkage)
