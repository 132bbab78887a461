"""What a model's process gives up before it reads the model. docs/diagnostics/model-files.md says what that is worth.

The kernel confines one thread and those it starts later, so this module imports nothing that starts any.
"""

import ctypes
import os
import platform
import resource
import struct
import sys
import sysconfig
import zoneinfo
from contextlib import suppress
from pathlib import Path

PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS = 22, 38
CAPABILITY_VERSION = 0x20080522

LANDLOCK_CREATE, LANDLOCK_ADD_RULE, LANDLOCK_RESTRICT = 444, 445, 446
READ_FILE, READ_FOLDER = 4, 8
# How many kinds of file access each version of Landlock knows. Later ones know at least as many as the last.
FILE_RIGHTS = (13, 14, 15, 15, 16)
SYSTEM_PATHS = (
    *("/usr/lib", "/usr/lib64", "/usr/local/lib", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/localtime"),
    *("/dev/null", "/dev/urandom", "/proc/self", "/proc/cpuinfo", "/sys/devices/system/cpu"),
)

# For each machine, its audit number and the calls socket, io_uring_setup, setsid and setpgid. The first two reach the
# network. The others would let a process outlive the group that Tenure ends.
FORBIDDEN_CALLS = {"x86_64": (0xC000003E, (41, 425, 112, 109)), "aarch64": (0xC00000B7, (198, 425, 157, 154))}
LOAD, JUMP_IF_EQUAL, JUMP_IF_AT_LEAST, RETURN = 0x20, 0x15, 0x35, 0x06
ALLOW, NOT_PERMITTED, X32_CALLS = 0x7FFF0000, 0x00050001, 0x40000000


def confine() -> list[str]:
    """Give up what the kernel allows, and say which of `files` and `network` are now out of reach."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
    if sys.platform != "linux":
        return []
    libc = ctypes.CDLL(None, use_errno=True)
    libc.prctl(*map(ctypes.c_long, (PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)))
    # Root's capabilities, in case the worker runs as root.
    libc.capset(ctypes.create_string_buffer(struct.pack("Ii", CAPABILITY_VERSION, 0)), bytes(24))
    closed = {"files": _close_files(libc), "network": _close_network(libc)}
    return [name for name, done in closed.items() if done]


def limit_memory(allowed: int) -> None:
    """Let the address space grow by this much from now on. Only Linux enforces it."""
    with suppress(FileNotFoundError):
        most = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + allowed
        _, already = resource.getrlimit(resource.RLIMIT_AS)
        most = most if already == resource.RLIM_INFINITY else min(most, already)
        resource.setrlimit(resource.RLIMIT_AS, (most, most))


def _readable() -> list[Path]:
    """Code and nothing else. A checkout's own folder is left out, as it may hold a file of settings."""
    libraries = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")]
    libraries += [entry for entry in sys.path if entry.endswith("-packages")]
    named = map(Path, (*libraries, *SYSTEM_PATHS, *zoneinfo.TZPATH))
    return [path for path in (*named, Path(sys.base_prefix, "lib"), Path(__file__).parents[1]) if os.access(path, 0)]


def _close_files(libc: ctypes.CDLL) -> bool:
    def call(*arguments: int | bytes | None) -> int:
        return libc.syscall(*(ctypes.c_long(each) if isinstance(each, int) else each for each in arguments))

    if (version := call(LANDLOCK_CREATE, None, 0, 1)) < 1:
        return False
    # Version 4 adds TCP, and version 6 signals and abstract sockets that lead outside.
    rights = 2 ** FILE_RIGHTS[min(version, len(FILE_RIGHTS)) - 1] - 1
    handled = struct.pack("QQQ", rights, 3 * (version >= 4), 3 * (version >= 6))
    if (rules := call(LANDLOCK_CREATE, handled, len(handled), 0)) < 0:
        return False
    for path in _readable():
        place = os.open(path, os.O_PATH)
        call(LANDLOCK_ADD_RULE, rules, 1, struct.pack("=Qi", READ_FILE | READ_FOLDER * path.is_dir(), place), 0)
        os.close(place)
    restricted = call(LANDLOCK_RESTRICT, rules, 0) == 0
    os.close(rules)
    return restricted


def _close_network(libc: ctypes.CDLL) -> bool:
    if platform.machine() not in FORBIDDEN_CALLS or sys.maxsize < 2**32:
        return False
    machine, calls = FORBIDDEN_CALLS[platform.machine()]
    refuse = (RETURN, 0, 0, NOT_PERMITTED)
    program = [(LOAD, 0, 0, 4), (JUMP_IF_EQUAL, 1, 0, machine), refuse]
    program += [(LOAD, 0, 0, 0), (JUMP_IF_AT_LEAST, 0, 1, X32_CALLS), refuse]
    for number in calls:
        program += [(JUMP_IF_EQUAL, 0, 1, number), refuse]
    program.append((RETURN, 0, 0, ALLOW))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    described = struct.pack("HP", len(program), ctypes.addressof(code))
    return libc.prctl(ctypes.c_long(PR_SET_SECCOMP), ctypes.c_long(2), described) == 0
