"""What a model's Python source says about the files that it uses. The source is parsed, and never run."""

import ast
import os
import shutil
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

# Functions and methods go by the last part of their name: `np.save` is `save`.
PATH_BUILDERS = frozenset(
    {"Path", "str", "fspath", "join", "joinpath", "with_name", "format", "get", "getenv"}
    | {"resolve", "absolute", "abspath", "realpath", "expanduser", "dirname", "as_posix"}
)
WRITERS = frozenset(
    {"write_text", "write_bytes", "touch", "mkdir", "makedirs", "dump", "tofile", "imwrite"}
    | {"save", "savez", "savez_compressed", "savetxt", "savefig", "to_csv", "to_json", "to_pickle"}
    | {"basicConfig", "FileHandler", "RotatingFileHandler", "TimedRotatingFileHandler"}
)
NEITHER_READ_NOR_WRITE = frozenset({"exists", "is_file", "isfile", "is_dir", "isdir", "unlink", "print"})
PROGRAM_RUNNERS = frozenset({"run", "Popen", "check_output", "check_call", "call"})
MOST_LEVELS_UP = 5


class Use(Enum):
    READ = auto()
    """Also any use that is not understood, since a missed change is worse than a needless version."""
    WRITE = auto()
    APPEND = auto()
    """A file that grows is a log, even if the model also reads it."""


@dataclass(frozen=True)
class Names:
    """The texts in a model's source that could be a path or a part of one."""

    inputs: set[str]
    outputs: set[str]
    """Those that it appends to, or only writes to. Weights that it downloads and then loads are inputs."""


class Module:
    """One source file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.nodes = list(ast.walk(ast.parse(path.read_bytes())))
        except (OSError, SyntaxError, ValueError):  # A compiled module has no text to search.
            self.nodes = []

    def imports(self) -> set[str]:
        """Each module that it may import, at its top or in a function. A relative one starts with dots."""
        found: set[str] = set()
        for node in self.nodes:
            if isinstance(node, ast.Import):
                found.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                package = "." * node.level + (f"{node.module}." if node.module else "")
                found.update(package + alias.name for alias in node.names)
            elif isinstance(node, ast.Call) and _name(node.func) in ("import_module", "__import__"):
                found.update(filter(None, map(_text, node.args[:1])))
        return found

    def levels_up(self) -> int:
        """How many folders above its own it may reach, by `.parent`, `parents`, `dirname` or `..`."""
        steps: dict[str, int] = {}  # By expression, since repeating one leads no higher.
        dots = 0
        for node in self.nodes:
            if isinstance(node, ast.Subscript) and _name(node.value) == "parents":
                index = node.slice.value if isinstance(node.slice, ast.Constant) else None
                steps[ast.unparse(node)] = index if isinstance(index, int) else MOST_LEVELS_UP
            elif isinstance(node, ast.For | ast.comprehension) and _name(node.iter) == "parents":
                return MOST_LEVELS_UP
            elif (isinstance(node, ast.Attribute) and node.attr in ("parent", "parents")) or (
                isinstance(node, ast.Call) and _name(node.func) == "dirname"
            ):
                steps[ast.unparse(node)] = 1
            elif _name(node) == "pardir":
                dots += 1
            elif not _text(node).strip("./"):
                dots += _text(node).split("/").count("..")
        levels = sum(steps.values()) + dots
        if levels and any(_name(node) == "__file__" for node in self.nodes):
            levels -= 1  # The first step leads from the file to its own folder.
        return min(levels, MOST_LEVELS_UP)


def names_in(modules: Iterable[Module]) -> Names:
    """The paths that the modules name: directly, by an environment variable, or as a program to run."""
    nodes = [node for module in modules for node in module.nodes]
    flow = _Flow(nodes)
    uses: dict[str, set[Use]] = defaultdict(set)
    for node in nodes:
        text = _text(node)
        if text and text.isprintable():
            if not _is_no_path(node, flow.parents[node]):
                uses[text] |= flow.uses(node)
            if text.isupper() and text in os.environ and text not in ("HOME", "PWD", "TMPDIR"):
                uses[os.environ[text]] |= flow.uses(node)
        elif program := _program(node):
            uses[program].add(Use.READ)
    outputs = {name for name in uses if uses[name] == {Use.WRITE} or Use.APPEND in uses[name]}
    return Names(inputs=uses.keys() - outputs, outputs=outputs)


class _Flow:
    """Follows a text through paths, variables and the model's own functions, to where it is used.

    Variables of one name are taken for one variable, which can only add uses.
    """

    def __init__(self, nodes: list[ast.AST]) -> None:
        self.parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
        self._mentions: dict[str, list[ast.AST]] = defaultdict(list)
        self._parameters: dict[str, list[list[str]]] = defaultdict(list)
        for node in nodes:
            if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
                self._mentions[_name(node)].append(node)
            elif isinstance(node, ast.alias) and node.asname:
                self._mentions[node.name].append(node)
            elif isinstance(node, ast.FunctionDef):
                names = [one.arg for one in (*node.args.posonlyargs, *node.args.args)]
                self._parameters[node.name].append([name for name in names if name not in ("self", "cls")])

    def uses(self, start: ast.AST) -> set[Use]:
        found: set[Use] = set()
        followed: set[str] = set()
        pending = [start]
        while pending:
            path = self._whole_path(pending.pop())
            call = self._call_on(path)
            variables = self._variables_given(path, call)
            for variable in variables - followed:
                if not self._mentions[variable]:  # Code that we cannot see may use it.
                    found.add(Use.READ)
                pending += self._mentions[variable]
            followed |= variables
            if variables or (call and _name(call.func) in NEITHER_READ_NOR_WRITE):
                continue
            found.add(_use_by(call) if call else Use.READ)
        return found

    def _whole_path(self, part: ast.AST) -> ast.AST:
        """The largest expression that only builds a path from this part."""
        while True:
            parent, call = self.parents[part], self._call_on(part)
            if call and _name(call.func) in PATH_BUILDERS:
                part = call
            elif isinstance(parent, ast.BinOp | ast.JoinedStr | ast.FormattedValue | ast.Subscript) or (
                isinstance(parent, ast.Attribute) and parent.attr == "parent"
            ):
                part = parent
            else:
                return part

    def _call_on(self, node: ast.AST) -> ast.Call | None:
        """The call that has this as an argument, or that calls a method of it."""
        parent = self.parents[node]
        if isinstance(parent, ast.keyword | ast.Attribute):
            call = self.parents[parent]
            if isinstance(call, ast.Call) and (call.func is parent or parent in call.keywords):
                return call
        return parent if isinstance(parent, ast.Call) and node in parent.args else None

    def _variables_given(self, path: ast.AST, call: ast.Call | None) -> set[str]:
        """The variables that it is assigned to, or the parameters that it is passed as."""
        parent = self.parents[path]
        if isinstance(parent, ast.Assign):
            return {_name(target) for target in parent.targets}
        if isinstance(parent, ast.AnnAssign):
            return {_name(parent.target)}
        if not (call and isinstance(call.func, ast.Name) and call.func.id in self._parameters):
            return set()
        if isinstance(parent, ast.keyword):
            return {parent.arg or ""}
        return {
            parameter
            for parameters in self._parameters[call.func.id]
            for parameter, argument in zip(parameters, call.args, strict=False)
            if argument is path
        }


def _use_by(call: ast.Call) -> Use:
    if _name(call.func) != "open":
        return Use.WRITE if _name(call.func) in WRITERS else Use.READ
    arguments = [*call.args[:2], *(one.value for one in call.keywords if one.arg == "mode")]
    modes = {_text(one).strip("bt") for one in arguments}
    if "a" in modes:
        return Use.APPEND
    return Use.WRITE if modes & {"w", "w+", "x"} else Use.READ


def _is_no_path(node: ast.AST, parent: ast.AST) -> bool:
    """Whether a text is a docstring, or a plain word that serves as a key or in a comparison."""
    if isinstance(parent, ast.Expr):
        return True
    if "." in _text(node) or "/" in _text(node):  # An ensemble may be a dict of files and their shares.
        return False
    if isinstance(parent, ast.Dict):
        return node in parent.keys
    if isinstance(parent, ast.Call):
        return _name(parent.func) in ("get", "pop", "setdefault") and parent.args[0] is node
    return isinstance(parent, ast.Subscript | ast.Compare)


def _program(node: ast.AST) -> str | None:
    """Where the program lies that a call such as `subprocess.run(["estimate", ...])` starts."""
    if isinstance(node, ast.Call) and _name(node.func) in PROGRAM_RUNNERS and node.args:
        command = node.args[0]
        if isinstance(command, ast.List) and command.elts and _text(command.elts[0]):
            return shutil.which(_text(command.elts[0]))
    return None


def _name(node: ast.AST) -> str:
    """The name of a variable or an attribute, or else nothing."""
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""


def _text(node: ast.AST) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""
