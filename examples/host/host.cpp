// A small simulator around Cipherline's engine: it replays a trace against its own memory, and
// prints the engine's statistics and every read's latency as JSON.
//
//     host CONFIGURATION.toml TRACE
//
// A line of the trace is "ADDRESS READ|WRITE CLOCK", as for DRAMsim3.

#include <cipherline.h>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using Picos = uint64_t;
constexpr Picos CLOCK = 10;
constexpr Picos LATENCY = 50'000;

// Throws on an error, and otherwise says whether the call did something.
bool did(CipherlineStatus status) {
  if (status < 0) throw std::runtime_error(cipherline_last_error());
  return status == CIPHERLINE_OK;
}

// A memory of fixed latency that takes 64 bytes each clock.
class Memory {
 public:
  // When a read's data is there, or a write is accepted.
  Picos serve(const CipherlineMemoryRequest& request, Picos now) {
    free_at_ = std::max(free_at_, now) + CLOCK * ((request.bytes + 63) / 64);
    return request.kind == CIPHERLINE_READ ? free_at_ - CLOCK + LATENCY : now;
  }

 private:
  Picos free_at_ = 0;
};

class Host {
 public:
  explicit Host(const std::string& toml) {
    CipherlineEngine* engine = nullptr;
    did(cipherline_create(toml.c_str(), &engine));
    engine_.reset(engine);
  }

  // Offers a request at `due`, or a clock after the one before, until it is taken.
  void offer(uint64_t address, uint32_t kind, Picos due) {
    const Picos issued = std::max(due, next_offer_);
    while (now_ < issued) advance(std::min(next_event(), issued));
    // The tag is ours to use, so it carries the time of issue.
    const CipherlineRequest request{address, address, issued, kind, CIPHERLINE_COMPRESSIBLE, 0};
    while (!did(cipherline_submit(engine_.get(), &request))) advance(next_event());
    exchange();
    next_offer_ = now_ + CLOCK;
  }

  void finish() {
    drain();
    did(cipherline_finish(engine_.get()));
    exchange();
    drain();
  }

  void print() {
    const char* statistics = nullptr;
    did(cipherline_statistics(engine_.get(), &statistics));
    std::cout << "{\"engine\": " << statistics << ", \"latencies_ps\": [";
    for (size_t at = 0; at < latencies_.size(); ++at) std::cout << (at ? "," : "") << latencies_[at];
    std::cout << "]}\n";
  }

 private:
  Picos next_event() {
    Picos time;
    did(cipherline_next_event(engine_.get(), &time));
    return time;
  }

  void advance(Picos time) {
    did(cipherline_advance(engine_.get(), now_ = time));
    exchange();
  }

  void drain() {
    for (Picos time; (time = next_event()) != CIPHERLINE_NEVER;) advance(time);
  }

  void exchange() {
    for (CipherlineMemoryRequest request; did(cipherline_take_memory_request(engine_.get(), &request));) {
      did(cipherline_complete(engine_.get(), request.id, memory_.serve(request, now_)));
    }
    for (CipherlineResponse response; did(cipherline_take_response(engine_.get(), &response));) {
      latencies_.push_back(response.time_ps - response.tag);
    }
  }

  std::unique_ptr<CipherlineEngine, void (*)(CipherlineEngine*)> engine_{nullptr, cipherline_destroy};
  Memory memory_;
  Picos now_ = 0, next_offer_ = 0;
  std::vector<Picos> latencies_;
};

std::ifstream open(const std::string& path) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error(path + ": cannot read it");
  return file;
}

void replay(Host& host, const std::string& path) {
  std::ifstream trace = open(path);
  std::string line, kind;
  for (size_t number = 1; std::getline(trace, line); ++number) {
    std::istringstream words(line);
    uint64_t address, clock;
    if ((words >> std::ws).eof()) continue;
    if (!(words >> std::hex >> address >> kind >> std::dec >> clock) || (kind != "READ" && kind != "WRITE")) {
      throw std::runtime_error(path + ":" + std::to_string(number) + ": expected ADDRESS READ|WRITE CLOCK");
    }
    host.offer(address, kind == "READ" ? CIPHERLINE_READ : CIPHERLINE_WRITE, clock * CLOCK);
  }
}

}  // namespace

int main(int count, char** arguments) {
  try {
    if (count != 3) throw std::runtime_error("usage: host CONFIGURATION.toml TRACE");
    std::ostringstream toml;
    toml << open(arguments[1]).rdbuf();
    Host host(toml.str());
    replay(host, arguments[2]);
    host.finish();
    host.print();
  } catch (const std::runtime_error& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
