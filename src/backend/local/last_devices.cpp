#include "backend/local/last_devices.h"

#include <algorithm>

namespace onward {

std::vector<Placements::Match> LastDevices::choose_workers(std::vector<Placements::Match> matches,
                                                           std::set<uint32_t> idle) const {
  std::vector<Placements::Match> chosen;
  matches.resize(std::min(matches.size(), idle.size()));
  for (const bool needs_same : {true, false}) {
    std::erase_if(matches, [&](const Placements::Match& match) {
      const Devices devices = devices_of(match.allocation);
      const auto worker = std::ranges::find_if(idle, [&](uint32_t index) {
        const auto last = devices_.find(index);
        return !needs_same || (last != devices_.end() && last->second == devices);
      });
      if (worker == idle.end()) return false;
      chosen.push_back({match.position, idle.extract(worker).value(), match.allocation});
      return true;
    });
  }
  return chosen;
}

}  // namespace onward
