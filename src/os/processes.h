#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/process_id.h"
#include "base/units.h"

// Inspects and signals the processes of this host.
namespace onward::os {

int own_pid();
uint32_t own_user();
uint32_t own_group();
ProcessId this_process();
// Returns the lasting identity of the local process with this pid.
ProcessId identify(int pid);

// Returns whether the process still runs. That is unknown for one on another host or in another container.
Liveness liveness_of(const ProcessId& process);

// A snapshot of one local process. `start_ticks` tells it from a later process with the same pid.
struct Process {
  int pid = 0;
  uint64_t start_ticks = 0;
  Duration cpu_time{};  // includes that of the children that it has reaped
  uint64_t rss_bytes = 0;
};

bool is_running(const Process& process);
// Returns whether the process is suspended, as by SIGSTOP or Ctrl-Z.
bool is_stopped(const Process& process);

// Returns the process's proportional share of anonymous and shared memory, which the kernel cannot evict. It
// is slow for a large process.
uint64_t unevictable_bytes_of(const Process& process);

// Returns whether the process serves a FUSE file system, such as the image of a container.
bool serves_file_system(const Process& process);

// Returns the pids of this process's children, including those that have ended but are not yet reaped.
std::set<int> own_children();
// Returns the CPU time of all the children that this process has reaped.
Duration cpu_time_of_reaped();

// Returns the living descendants of `pid`, parents first. It leaves out the `spared` pids, this process's
// helpers (see Launch::is_helper), and the descendants of both.
std::vector<Process> descendants_of(int pid, const std::set<int>& spared);

// Returns whether any descendant of this process, apart from the `spared`, has a handler for the signal.
bool descendant_catches(int signal, const std::set<int>& spared);

// Returns the living processes that started with `entry` (NAME=value) in their environment, and their
// descendants.
std::vector<Process> processes_marked(std::string_view entry);

// Sends the signal, unless the process has ended or its pid now belongs to another.
void send_signal(const Process& process, int signal);

// Makes this process a subreaper: orphaned descendants become its children, so that none escapes by setsid or
// a double fork.
void adopt_orphans();

// Closes every descriptor but the three standard streams.
void close_inherited_files();
// Opens /dev/null as each standard stream that is closed, so that no other file gets its number.
void fill_standard_streams();

// Makes malloc return large blocks to the system when they are freed, so that the heap does not stay large.
void return_large_blocks_promptly();

// Sets the name that `top` shows for the calling thread.
void set_process_name(const char* name);

// Has this process sent the signal when the thread that started it ends.
void die_with_parent(int signal);

}  // namespace onward::os
