#!/usr/bin/python3
"""Checks the boundaries that docs/architecture.md describes. Run it from the top of a checkout."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

# A folder includes only itself and those after it. Folders that share a * know nothing of each
# other, and an arch folder, or a runtime's heap folder, is part of the folder that holds it.
LAYERS = """
    user/cli/commands user/cli/top user/cli user/agent user/inspect user/record user/event
    user/trigger/* user/trigger user/request user/kernel user/machine user/symbolize user/stack
    user/runtime/* user/runtime user/process user/elf/unwind user/elf/calls user/elf/dwarf
    user/elf user/output user/format/* user/format user/analysis user/diff user/view user/heap
    user/profile user/base
    bpf/event bpf/request bpf/probe bpf/scheduler bpf/sample bpf/walk/* bpf/walk bpf
    . include/event include
""".split()
INCLUDE_ROOTS = ["include", "user", "bpf", "."]
PRODUCT = ["include", "user", "bpf"]
RUNTIME_LIST = Path("include/runtime_list.h")
MAX_FILES = 25

LIBBPF = r"wholestack\.skel\.h|wholestack_bpf|<bpf/|\bbpf_(map|program|link|object)__"
# The thread sanitizer cannot see these.
GLIB_THREADS = (r"\bG(Rec)?Mutex|\bGCond\b|\bGRWLock|\bG_LOCK"
                r"|\bg_(thread|async_queue|once|atomic_rc)")
PROCESSOR = (r"(?i:x86|amd64|zydis)|orig_ax|fsbase|__NR_"
             r"|\bREGISTER_(?!SP\b|COUNT\b)|registers(\.|->)(thread_pointer|spilled)")

STRING = r'"(?:\\.|[^"\\\n])*"'
CHARACTER = r"'(?:\\.|[^'\\\n])'"


def files_in(folders: list[str]) -> list[Path]:
    return sorted(path for folder in folders for path in Path(folder).rglob("*") if path.is_file())


def code_of(path: Path) -> list[str]:
    """The lines of a file, without comments and without the example commands of help texts."""
    def blank(found: re.Match[str]) -> str:
        kept = found[0][0] != "/" and not re.search(r"  (sudo )?wholestack ", found[0])
        return found[0] if kept else "\n" * found[0].count("\n")

    pattern = f"{STRING}|{CHARACTER}|/\\*.*?\\*/|//[^\n]*"
    return re.sub(pattern, blank, path.read_text(encoding="utf-8"), flags=re.S).split("\n")


def module_of(path: Path) -> Path:
    folder = re.sub(r"/arch/[^/]+$", "", str(path.parent))
    return Path(re.sub(r"^(user/runtime/[^/]+)/heap$", r"\1", folder))


def layer_of(module: Path) -> int | None:
    names = [name for name in (str(module), f"{module.parent}/*") if name in LAYERS]
    return LAYERS.index(names[0]) if names else None


def check_includes(path: Path, arch_folders: list[Path]) -> Iterator[str]:
    own = layer_of(module_of(path))
    if own is None:
        yield f"{path}: its folder is not in LAYERS"
        return
    for name in re.findall(r'^#include "(.*)"', path.read_text(encoding="utf-8"), flags=re.M):
        for target in (Path(root, name) for root in [*INCLUDE_ROOTS, *map(str, arch_folders)]):
            is_other = target.is_file() and module_of(target) != module_of(path)
            if is_other and (layer_of(module_of(target)) or 0) <= own:
                yield f"{path}: includes {target}, which is not below it"


def forbid(path: Path, pattern: str, complaint: str) -> Iterator[str]:
    for number, line in enumerate(code_of(path), 1):
        if found := re.search(pattern, line):
            yield f"{path}:{number}: {found[0]}: {complaint}"


def check_runtimes(path: Path, runtimes: list[tuple[str, str]]) -> Iterator[str]:
    # Another tool's file format may have a language's name in its syntax.
    if path == RUNTIME_LIST or str(path.parent) in ("user/format/export", "user/format/hprof"):
        return
    for prefix, name in runtimes:
        if module_of(path) not in (Path("bpf/walk", prefix), Path("user/runtime", prefix)):
            yield from forbid(path, f"(?i)(?<![a-z])({prefix}|{name})(?![a-z])",
                              f"only its own folders and {RUNTIME_LIST} may name a runtime")


def check_file(path: Path) -> Iterator[str]:
    if path.parts[0] == "user" and module_of(path) != Path("user/kernel"):
        yield from forbid(path, LIBBPF, "only user/kernel may know libbpf and the skeleton")
    if "arch" not in path.parts:
        yield from forbid(path, PROCESSOR, "what is particular to a processor goes under arch/")
    yield from forbid(path, GLIB_THREADS, "use user/base/thread.h")


def find_faults() -> Iterator[str]:
    product = files_in(PRODUCT)
    arch_folders = sorted({path.parent for path in product if "arch" in path.parts})
    runtimes = re.findall(r'X\(\w+, (\w+), "(\w+)"', RUNTIME_LIST.read_text(encoding="utf-8"))
    if not runtimes:
        yield f"{RUNTIME_LIST}: no row was understood"
    for path in [Path("vmlinux.h"), *product]:
        if path.suffix in (".c", ".h"):
            yield from check_includes(path, arch_folders)
        if path.suffix in (".c", ".h", ".js"):
            yield from check_file(path)
            yield from check_runtimes(path, runtimes)
    everything = product + files_in(["docs", "packaging", "scripts", "tests"])
    for folder, count in Counter(path.parent for path in everything).items():
        if count > MAX_FILES:
            yield f"{folder}: {count} files are more than {MAX_FILES}: split it"


if __name__ == "__main__":
    sys.exit("\n".join(find_faults()) or None)
