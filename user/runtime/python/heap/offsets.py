"""Prints the row of user/runtime/python/heap/offsets.inc for the CPython that runs it.

It needs that Python's headers and a C compiler.
"""
import os
import subprocess
import sys
import sysconfig
import tempfile
import textwrap

VERSION = sys.version_info[:2]
FREE_THREADED = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))


def members(prefix: str, structure: str, **names: str) -> dict[str, str]:
    return {f"{prefix}_{field}": f"offsetof({structure}, {name})" for field, name in names.items()}


def private(prefix: str, header: str, **words: int) -> dict[str, str]:
    """For a structure that no header declares: how many words lie between header and field."""
    return {f"{prefix}_{field}": f"sizeof({header}) + 8 * {word}" for field, word in words.items()}


def interpreter_places() -> dict[str, str]:
    if VERSION >= (3, 13):
        places = members("interpreter", "_Py_DebugOffsets", bytes="interpreter_state.size",
                         modules="interpreter_state.imports_modules", gc="interpreter_state.gc",
                         collecting="gc.collecting")
    else:
        places = members("interpreter", "PyInterpreterState", gc="gc",
                         modules="imports.modules" if VERSION >= (3, 12) else "modules")
        places |= members("interpreter", "struct _gc_runtime_state", collecting="collecting")
        places["interpreter_bytes"] = "sizeof(PyInterpreterState)"
    if VERSION >= (3, 15):
        places |= members("gc", "struct _gc_runtime_state", statistics="generation_stats")
        places |= members("gc", "struct gc_stats", oldest="old[1]")
        places["gc_oldest_bytes"] = "sizeof(struct gc_old_stats_buffer)"
    else:
        places |= members("gc", "struct _gc_runtime_state", oldest="generation_stats[2]")
        places["gc_oldest_bytes"] = "sizeof(struct gc_generation_stats)"
    return places | members("thread", "PyThreadState", dict="dict", context="context",
                            exception="exc_state.exc_value")


def list_places() -> dict[str, str]:
    """The three generations follow debug. The first releases of 3.14 call them young and old."""
    first = "_Py_SIZE_ROUND_UP(offsetof(struct _gc_runtime_state, debug) + sizeof(int), 8)"
    return {
        **{f"gc_{name}": f"{first} + {index} * sizeof(struct gc_generation)"
           for index, name in enumerate(["young", "middle", "old"])},
        **members("gc", "struct _gc_runtime_state", permanent="permanent_generation"),
        "link_bytes": "sizeof(PyGC_Head)",
    }


def free_threaded_places() -> dict[str, str]:
    return {
        **members("object", "PyObject", gc_bits="ob_gc_bits", local_count="ob_ref_local",
                  shared_count="ob_ref_shared"),
        **members("segment", "mi_segment_t", cookie="cookie", slice_count="slice_entries",
                  slices="slices"),
        **members("page", "mi_page_t", slice_count="slice_count", capacity="capacity",
                  used="used", block_bytes="xblock_size"),
        "page_tag_bit": "FIRST_BIT(mi_page_t, tag)",
        "page_bytes": "sizeof(mi_page_t)",
        "segment_alignment": "MI_SEGMENT_ALIGN",
        "slice_bytes": "MI_SEGMENT_SLICE_SIZE",
        "tag_of_containers": "_Py_MIMALLOC_HEAP_GC",
        "tag_of_managed": "_Py_MIMALLOC_HEAP_GC_PRE",
    }


def type_places() -> dict[str, str]:
    places = {
        "object_bytes": "sizeof(PyObject)",
        **members("object", "PyVarObject", length="ob_size"),
        **members("type", "PyTypeObject", name="tp_name", basic_size="tp_basicsize",
                  item_size="tp_itemsize", flags="tp_flags", weak_list="tp_weaklistoffset",
                  members="tp_members", base="tp_base", dict="tp_dict", bases="tp_bases",
                  dict_offset="tp_dictoffset", mro="tp_mro", subclasses="tp_subclasses"),
        **members("class", "PyHeapTypeObject", name="ht_name", qualified_name="ht_qualname",
                  slots="ht_slots", keys="ht_cached_keys", module="ht_module"),
        **private("module", "PyObject", dict=0, definition=1, state=2),
        **members("definition", "PyModuleDef", state_bytes="m_size"),
    }
    if VERSION >= (3, 15):
        del places["module_definition"], places["definition_state_bytes"]
        places |= members("module", "PyModuleObject", state="md_state",
                          state_bytes="md_state_size")
    return places


def dict_places() -> dict[str, str]:
    places = members("dict", "PyDictObject", used="ma_used", keys="ma_keys", values="ma_values")
    if VERSION <= (3, 10):
        return places | private("keys", "Py_ssize_t", size=0, usable=2, count=3, indices=4)
    places |= members("keys", "PyDictKeysObject", index_bits="dk_log2_index_bytes",
                      size="dk_log2_size", kind="dk_kind", usable="dk_usable",
                      count="dk_nentries", indices="dk_indices")
    places["managed_flags"] = "Py_TPFLAGS_" + ("PREHEADER" if VERSION >= (3, 12)
                                               else "MANAGED_DICT")
    places["managed_dict"] = "-MANAGED_DICT_OFFSET" if VERSION >= (3, 13) else "3 * 8"
    if VERSION == (3, 11):
        places["managed_values"] = "4 * 8"
    if VERSION >= (3, 13):
        places |= members("values", "PyDictValues", embedded="embedded", valid="valid",
                          items="values")
    return places


def container_places() -> dict[str, str]:
    places = {
        **members("tuple", "PyTupleObject", items="ob_item"),
        **members("list", "PyListObject", items="ob_item", room="allocated"),
        **members("set", "PySetObject", mask="mask", table="table", small_table="smalltable"),
        **members("bytearray", "PyByteArrayObject", room="ob_alloc", buffer="ob_bytes"),
        **members("string", "PyCompactUnicodeObject", utf8_length="utf8_length"),
        **members("weak", "PyWeakReference", callback="wr_callback"),
        **members("exception", "PyBaseExceptionObject", arguments="args", traceback="traceback",
                  context="context", cause="cause"),
        **members("variable", "PyContextVar", name="var_name", default="var_default"),
        **private("deque", "PyVarObject", first_block=0, first_index=2),
        **private("array", "PyVarObject", items=0, room=1, format=2),
        **private("text_buffer", "PyObject", text=0, room=3),
        **private("ndarray", "PyObject", data=0, rank=1, lengths=2, strides=3, base=4, format=5,
                  flags=6),
        "ndarray_format_code": "sizeof(PyObject) + 8 + 1",
        "format_item_bytes": "sizeof(int)",
    }
    if VERSION >= (3, 13):
        places |= private("queue", "PyObject", first=2, items=3, room=4, count=5)
    if VERSION >= (3, 14):
        places |= private("text_buffer", "PyObject", writer=5)
    if VERSION >= (3, 15):
        places |= members("bytearray", "PyByteArrayObject", bytes="ob_bytes_object")
    return places


def frame_places() -> dict[str, str]:
    places = members("function", "PyFunctionObject", code="func_code", closure="func_closure",
                     defaults="func_defaults", keyword_defaults="func_kwdefaults")
    places |= members("code", "PyCodeObject", constants="co_consts", names="co_names",
                      argument_count="co_argcount", stack_size="co_stacksize")
    places |= members("frame_object", "PyFrameObject", back="f_back", trace="f_trace")
    places |= members("generator", "PyGenObject", name="gi_name", qualified_name="gi_qualname",
                      exception="gi_exc_state.exc_value")
    if VERSION <= (3, 11):
        places |= members("generator", "PyGenObject", code="gi_code")
    if VERSION <= (3, 10):
        places |= members("generator", "PyGenObject", frame_object="gi_frame",
                          traceback="gi_exc_state.exc_traceback")
        places |= members("code", "PyCodeObject", locals="co_varnames", cells="co_cellvars",
                          free_variables="co_freevars")
        top = {"top": "f_stacktop"} if VERSION == (3, 9) else {"stack_depth": "f_stackdepth"}
        return places | members("frame", "PyFrameObject", slots="f_localsplus", locals="f_locals",
                                globals="f_globals", **top)
    top = {"top": "stackpointer"} if VERSION >= (3, 14) else {"slot_count": "stacktop"}
    return places | {
        **members("code", "PyCodeObject", locals="co_localsplusnames"),
        **members("frame", "_PyInterpreterFrame", slots="localsplus", locals="f_locals",
                  function="f_funcobj" if VERSION >= (3, 12) else "f_func", object="frame_obj",
                  owner="owner", **top),
        **members("frame_object", "PyFrameObject", frame="f_frame"),
        **members("generator", "PyGenObject", frame="gi_iframe", state="gi_frame_state"),
        "state_cleared": "FRAME_CLEARED",
        "owner_frame_object": "FRAME_OWNED_BY_FRAME_OBJECT",
    }


FIRST_BIT = """
#define FIRST_BIT(type, field) ({ union { type all; char bytes[sizeof(type)]; } u = { 0 }; \
    size_t i = 0; u.all.field = 1; while (!(u.bytes[i / 8] >> i % 8 & 1)) i++; i; })
"""


def evaluate(places: dict[str, str]) -> list[str]:
    include = sysconfig.get_path("include")
    parts = "runtime interp context frame dict object moduleobject interpframe genobject".split()
    headers = ["Python.h", "frameobject.h", "stddef.h"] + [
        f"pycore_{part}.h" for part in parts
        if os.path.exists(f"{include}/internal/pycore_{part}.h")]
    source = "".join(f"#include <{header}>\n" for header in headers)
    source += FIRST_BIT + "int main(void) {\n"
    for field, place in places.items():
        source += f'printf(".{field}=%zu,\\n", (size_t)({place}));\n'
    with tempfile.TemporaryDirectory() as folder:
        command = ["cc", "-DPy_BUILD_CORE", f"-I{include}", f"-I{include}/internal",
                   f"-I{include}/internal/mimalloc", "-x", "c", "-", "-o", f"{folder}/print"]
        subprocess.run(command, input=source + "}\n", text=True, check=True)
        return subprocess.check_output([f"{folder}/print"], text=True).split()


def main() -> None:
    items = evaluate({"version": str(100 * VERSION[0] + VERSION[1]), **interpreter_places(),
                      **(free_threaded_places() if FREE_THREADED else list_places()),
                      **type_places(), **dict_places(), **container_places(), **frame_places()})
    # Wrapped before the spaces go in around each =, so that no item is split.
    row = textwrap.fill(" ".join(items) + " },", 90, initial_indent="{ ", subsequent_indent="  ")
    print(row.replace("=", " = "))


if __name__ == "__main__":
    main()
