"""Prints the row of user/runtime/python/offsets.inc for the CPython that runs it.

It needs that Python's headers and a C compiler.
"""
import subprocess
import sys
import sysconfig
import tempfile
import textwrap

VERSION = sys.version_info[:2]


def header_places() -> dict[str, str]:
    """Up to 3.12, a row holds the offsets themselves."""
    frame = "_PyInterpreterFrame" if VERSION >= (3, 11) else "PyFrameObject"
    members = {
        "runtime_interpreters": "_PyRuntimeState, interpreters.head",
        "interpreter_next": "PyInterpreterState, next",
        "interpreter_threads": "PyInterpreterState, tstate_head",
        "thread_previous": "PyThreadState, prev",
        "thread_next": "PyThreadState, next",
        "thread_interpreter": "PyThreadState, interp",
        "thread_id": "PyThreadState, thread_id",
        "thread_frame": "PyThreadState, frame",
        "frame_previous": f"{frame}, f_back",
        "frame_code": f"{frame}, f_code",
        "frame_position": f"{frame}, f_lasti",
        "code_name": "PyCodeObject, co_name",
        "code_file": "PyCodeObject, co_filename",
        "code_first_line": "PyCodeObject, co_firstlineno",
        "code_lines": "PyCodeObject, co_lnotab",
        "object_type": "PyObject, ob_type",
        "bytes_length": "PyVarObject, ob_size",
        "bytes_data": "PyBytesObject, ob_sval",
        "string_length": "PyASCIIObject, length",
        "string_state": "PyASCIIObject, state",
    }
    if VERSION >= (3, 10):
        members["code_lines"] = "PyCodeObject, co_linetable"
    if VERSION >= (3, 11):
        members |= {
            "interpreter_threads": "PyInterpreterState, threads.head",
            "thread_frame": "PyThreadState, cframe",
            "cframe_frame": "_PyCFrame, current_frame",
            "frame_previous": f"{frame}, previous",
            "frame_position": f"{frame}, prev_instr",
            "frame_role": f"{frame}, {'owner' if VERSION >= (3, 12) else 'is_entry'}",
            "code_name": "PyCodeObject, co_qualname",
            "code_instructions": "PyCodeObject, co_code_adaptive",
        }
    if VERSION >= (3, 12):
        members["interpreter_gil_holder"] = "PyInterpreterState, _gil.last_holder"
    else:
        members["runtime_gil_holder"] = "_PyRuntimeState, ceval.gil.last_holder"
    places = {field: f"offsetof({member})" for field, member in members.items()}
    return places | {"string_ascii_data": "sizeof(PyASCIIObject)"}


def described_places() -> dict[str, str]:
    """From 3.13, a row says where in _Py_DebugOffsets each build keeps its own offsets."""
    members = {
        "runtime_interpreters": "runtime_state.interpreters_head",
        "interpreter_next": "interpreter_state.next",
        "interpreter_threads": "interpreter_state.threads_head",
        "thread_previous": "thread_state.prev",
        "thread_next": "thread_state.next",
        "thread_interpreter": "thread_state.interp",
        "thread_id": "thread_state.thread_id",
        "thread_frame": "thread_state.current_frame",
        "frame_previous": "interpreter_frame.previous",
        "frame_code": "interpreter_frame.executable",
        "frame_position": "interpreter_frame.instr_ptr",
        "frame_role": "interpreter_frame.owner",
        "code_name": "code_object.qualname",
        "code_file": "code_object.filename",
        "code_first_line": "code_object.firstlineno",
        "code_lines": "code_object.linetable",
        "code_instructions": "code_object.co_code_adaptive",
        "object_type": "pyobject.ob_type",
        "bytes_length": "bytes_object.ob_size",
        "bytes_data": "bytes_object.ob_sval",
        "string_length": "unicode_object.length",
        "string_state": "unicode_object.state",
        "string_ascii_data": "unicode_object.asciiobject_size",
        "interpreter_gil_holder": "interpreter_state.gil_runtime_state_holder",
    }
    if VERSION >= (3, 14):
        members["frame_copy"] = "interpreter_frame.tlbc_index"
        members["code_copies"] = "code_object.co_tlbc"
    if VERSION >= (3, 15):
        members["thread_base_frame"] = "thread_state.base_frame"
    return {field: f"offsetof(_Py_DebugOffsets, {member})" for field, member in members.items()}


def evaluate(places: dict[str, str]) -> list[str]:
    headers = ["Python.h", "frameobject.h", "stddef.h", "pycore_runtime.h", "pycore_interp.h"]
    if VERSION in ((3, 11), (3, 12)):
        headers.append("pycore_frame.h")
    source = "".join(f"#include <{header}>\n" for header in headers) + "int main(void) {\n"
    for field, place in places.items():
        source += f'printf(".{field}=%zu,\\n", {place});\n'
    include = sysconfig.get_path("include")
    with tempfile.TemporaryDirectory() as folder:
        command = ["cc", "-DPy_BUILD_CORE", f"-I{include}", f"-I{include}/internal",
                   "-x", "c", "-", "-o", f"{folder}/print"]
        subprocess.run(command, input=source + "}\n", text=True, check=True)
        return subprocess.check_output([f"{folder}/print"], text=True).split()


def main() -> None:
    items = evaluate(described_places() if VERSION >= (3, 13) else header_places())
    # Wrapped before the spaces go in around each =, so that no item is split.
    body = textwrap.fill(" ".join(items) + " } },", 88, initial_indent="  { ",
                         subsequent_indent="    ")
    print(f"{{ {100 * VERSION[0] + VERSION[1]},\n{body.replace('=', ' = ')}")


if __name__ == "__main__":
    main()
