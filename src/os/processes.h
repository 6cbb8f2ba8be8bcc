#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/process_id.h"
#include "base/units.h"

// Looks at and signals the processes of this host.
namespace onward::os {

int own_pid();
uint32_t own_user();
ProcessId this_process();
ProcessId identify(int pid);

// Unknown for a process on another host or in another container.
Liveness liveness_of(const ProcessId& process);

struct Process {
  int pid = 0;
  uint64_t start_ticks = 0;
  Duration cpu_time{};  // with that of the children that it has reaped
  uint64_t rss_bytes = 0;
};

bool is_running(const Process& process);
// By SIGSTOP or Ctrl-Z.
bool is_stopped(const Process& process);

// Its fair share of the memory that is no file's, and so cannot be evicted. It is slow for a large process.
uint64_t unevictable_bytes_of(const Process& process);

// Through FUSE, as for the image of a container.
bool serves_file_system(const Process& process);

// Those not yet reaped too.
std::set<int> own_children();
Duration cpu_time_of_reaped();

// The living descendants of `pid`, parents first, but for the `spared`, our own helpers, and theirs.
std::vector<Process> descendants_of(int pid, const std::set<int>& spared);

// Whether any of our own descendants has a handler for it.
bool descendant_catches(int signal, const std::set<int>& spared);

// The living processes that started with `entry` (NAME=value) in their environment, and their descendants.
std::vector<Process> processes_marked(std::string_view entry);

// Does nothing if the pid has since gone to another process.
void send_signal(const Process& process, int signal);

// Makes orphaned descendants our children, so that none escapes by setsid or a double fork.
void adopt_orphans();

// Closes what a parent left open beyond the three standard streams, and fills any of those that is closed.
void close_inherited_files();
void fill_standard_streams();

// Keeps one large allocation from raising the heap for good.
void return_large_blocks_promptly();

void set_process_name(const char* name);

}  // namespace onward::os
