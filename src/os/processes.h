#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/process_id.h"

// Looks at and signals the processes of this host.
namespace onward::os {

int own_pid();
ProcessId this_process();
ProcessId identify(int pid);

// Unknown for a process on another host or in another container.
Liveness liveness_of(const ProcessId& process);

struct Process {
  int pid = 0;
  uint64_t start_ticks = 0;
};

bool is_running(const Process& process);

// The living descendants of `pid`, parents first.
std::vector<Process> descendants_of(int pid);

// The living processes that started with `entry` (NAME=value) in their environment, and their descendants.
std::vector<Process> processes_marked(std::string_view entry);

// Does nothing if the pid has since gone to another process.
void send_signal(const Process& process, int signal);
void signal_group(int leader, int signal);

// Makes orphaned descendants our children, so that none escapes by setsid or a double fork.
void adopt_orphans();

// Closes what a parent left open beyond the three standard streams, and fills any of those that is closed.
void close_inherited_files();
void fill_standard_streams();

void set_process_name(const char* name);

}  // namespace onward::os
