#include "cli/output.h"
#include "cli/page_flags.h"
#include "os/terminal.h"
#include "report/html/live_page.h"
#include "report/html/page_address.h"

namespace onward {
namespace {

class ServeCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return flags_.options({{"--port", "N", "The port to listen on (default: any that is free)", &port_},
                           {"--host", "ADDRESS",
                            "The IP address to listen on (default: 127.0.0.1, this machine only)", &host_}});
  }

  ExitCode run() override {
    const std::string address = host_ && *host_ != "localhost" ? *host_ : "127.0.0.1";
    const auto port = static_cast<uint16_t>(port_ ? number_flag("--port", *port_, 0, UINT16_MAX) : 0);
    FollowedRuns followed;
    LivePage page([&] { return flags_.read(&followed); }, flags_.paths());
    print_notes_and_warnings(page.report().data);
    os::HttpServer server(address, port);

    os::write_out(page_url(server, address, page.home()) + "\n");
    if (server.is_loopback()) {
      print_message("From another machine, first: " + tunnel_command(server, address));
    } else {
      print_warning("other machines can connect, and nothing is encrypted. An SSH tunnel is safer.");
    }
    print_message(
        "Whoever has this address can read the run. Ctrl-C stops serving, and leaves the run alone.");
    server.serve([&](const os::HttpRequest& request) { return page.answer(request); });
    return ExitCode::ok;
  }

 private:
  std::optional<std::string> port_;
  std::optional<std::string> host_;
  PageFlags flags_;
};

}  // namespace

CommandInfo serve_command() {
  return {"serve",
          "Show the report live in a browser, with logs that follow",
          {"onward serve train.yaml", "onward serve runs/train --port 8080"},
          std::make_unique<ServeCommand>()};
}

}  // namespace onward
