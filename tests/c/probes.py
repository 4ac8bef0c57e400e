"""Makes the misuse tests from the header, so that no function or parameter can be left out.

`probes.py HEADER` prints a wrapper for each function, for the linker's `--wrap`. Before a call that
a test expects to succeed, the wrapper repeats it with each handle in turn 0, stale and of the wrong
kind, and with each pointer null unless the header allows that. Each repeat must give its own status,
leave the results unwritten and end the loans. At exit, every function must have succeeded once.

`probes.py HEADER --names` lists the functions.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# By the header's general rules, or because they are only handed back to the caller.
MAY_BE_NULL = {"size_t *length", "void *context", "const void *argument"}

PRELUDE = """\
#include "check.h"

static struct { const char *name; bool has_succeeded; } functions[] = {%s};
static _Thread_local int releases;
static int probes;

static void count_release(void *context) { (void)context, releases++; }

// The top bits of every kind of handle are its generation.
#define OTHER_GENERATION(handle) ((handle) ^ UINT64_C(1) << 62)
extern uint64_t a_shape, a_phase;

#define PROBE(status, call) \\
  (probes++, (call) == (status) && *st_error_message() ? (void)0 : failed("probe for line", line, #call))

__attribute__((destructor)) static void check_coverage(void) {
  for (size_t place = 0; place < COUNT(functions); place++) {
    if (!functions[place].has_succeeded) failed("no test calls", 0, functions[place].name);
  }
  printf("all %%zu functions succeeded, and refused %%d misuses\\n", COUNT(functions), probes);
}
"""


@dataclass
class Parameter:
    type: str
    name: str

    def __str__(self) -> str:
        return self.type + self.name


@dataclass
class Function:
    comment: str
    result: str
    name: str
    parameters: list[Parameter]


def functions(header: str) -> Iterator[Function]:
    declaration = r"((?:^//.*\n)+)^(st_status |void |const char \*)(st_\w+)\(([^)]*)\);"
    for comment, result, name, listed in re.findall(declaration, header, re.MULTILINE):
        parameters = [Parameter(*it) for it in re.findall(r"(\w[^,]*[ *])(\w+)(?:,|$)", listed)]
        yield Function(" ".join(comment.replace("//", "").split()), result, name, parameters)


def misuses(function: Function, place: int, handles: set[str]) -> Iterator[tuple[str, str, str]]:
    """For one parameter: when a misuse applies, the bad argument, and its status."""
    parameter, earlier = function.parameters[place], function.parameters[:place]
    kind = parameter.type.strip()
    if kind in handles:
        if not (place == len(function.parameters) - 1 and re.search("[wW]ith 0", function.comment)):
            yield "true", "0", "ST_NULL_HANDLE"
        yield parameter.name, f"OTHER_GENERATION({parameter.name})", "ST_STALE_HANDLE"
        yield "true", "a_shape" if kind == "st_phase" else "a_phase", "ST_WRONG_KIND"
    elif kind.endswith("*") or kind in ("st_visitor", "st_generate", "st_predicate", "st_make_value", "st_read_value"):
        is_size = kind == "size_t *" and earlier[-1:] == [Parameter("size_t ", "capacity")]
        is_allowed = re.search(f"`{parameter.name}`(, which)? may be null", function.comment)
        if not (is_size or is_allowed or str(parameter) in MAY_BE_NULL):
            yield parameter.name, "NULL", "ST_NULL_POINTER"


def probes(function: Function, handles: set[str]) -> Iterator[str]:
    """The statements that misuse one call."""
    results = [it.name for it in function.parameters if it.type in (f"{kind} *" for kind in handles)]
    for place in range(len(function.parameters)):
        for condition, bad, status in misuses(function, place, handles):
            arguments = [it.name for it in function.parameters]
            arguments[place], loans = bad, 0
            for at, it in enumerate(function.parameters):
                # The real loan is kept for the real call.
                if it.type == "const struct st_memory *" and at != place:
                    arguments[at] = f"&(st_memory){{{it.name}->data, {it.name}->size, count_release, 0}}"
                    loans += 1
                elif it.type == "st_release ":
                    arguments[at] = "count_release"
                    loans += 1
            yield f"if ({condition}) {{"
            yield from (f"  *{name} = 7;" for name in results)
            yield "  releases = 0, __real_st_error_clear();"
            yield f"  PROBE({status}, __real_{function.name}({', '.join(arguments)}));"
            yield f"  CHECK({' && '.join([f'releases == {loans}', *(f'*{it} == 7' for it in results)])});"
            yield "}"


def wrapper(index: int, function: Function, handles: set[str]) -> Iterator[str]:
    call = f"__real_{function.name}({', '.join(it.name for it in function.parameters)})"
    yield f"{function.result}__wrap_{signature(function)} {{"
    if function.result != "st_status ":
        yield f"  functions[{index}].has_succeeded = true;"
        yield f"  {'' if function.result == 'void ' else 'return '}{call};"
    elif not function.parameters:
        yield f"  functions[{index}].has_succeeded = true;"
        yield f"  return should_succeed = 0, {call};"
    else:
        yield "  int line = should_succeed;\n  should_succeed = 0;\n  if (line) {"
        yield from (f"    {line}" for line in probes(function, handles))
        yield f"  }}\n  st_status status = {call};"
        yield f"  if (status == ST_OK && line) functions[{index}].has_succeeded = true;"
        yield "  return status;"
    yield "}"


def signature(function: Function) -> str:
    return f"{function.name}({', '.join(map(str, function.parameters)) or 'void'})"


def main() -> None:
    header = Path(sys.argv[1]).read_text()
    # The probes run on the full library. examples/c/firmware calls what only the others have.
    header = re.sub(r"#if .*!defined\(ST_HAS_STD\)(?s:.*?)#endif", "", header)
    declared = list(functions(header))
    if sys.argv[2:] == ["--names"]:
        print(*(it.name for it in declared), sep="\n")
        return
    handles = set(re.findall(r"^typedef uint64_t (st_\w+);", header, re.MULTILINE))
    names = ", ".join(f'{{"{it.name}", false}}' for it in declared)
    print(PRELUDE % names)
    for function in declared:
        print(f"{function.result}__real_{signature(function)};")
    for index, function in enumerate(declared):
        print(*wrapper(index, function, handles), sep="\n")


if __name__ == "__main__":
    main()
