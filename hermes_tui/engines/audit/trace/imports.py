"""Imports: into the plugin's own modules, and up to the door of everything else."""

from __future__ import annotations

import ast
import os
from importlib import import_module
from pathlib import Path

from hermes_tui.engines.audit.findings import did_you_mean
from hermes_tui.engines.audit.trace.source import bound_names
from hermes_tui.engines.audit.trace.state import (
    Frame,
    OutOfSteps,
    Raised,
    State,
    World,
    exception_kinds,
    made,
)
from hermes_tui.engines.audit.trace.values import UNKNOWN, External, Items, Module, Value
from hermes_tui.engines.hermes.packages import Location
from hermes_tui.engines.hermes.plugin_contract import HERMES_MODULES

NAMESPACE = "hermes_plugins"
_LIBRARY_STEPS = 10_000

# Modules of the standard library that are harmless to import, and alike on every system.
_INSPECTED = frozenset(
    {"abc", "collections", "collections.abc", "contextlib", "dataclasses", "datetime", "enum", "functools"}
    | {
        "calendar",
        "queue",
        "random",
        "secrets",
        "types",
        "itertools",
        "json",
        "logging",
        "math",
        "os.path",
        "pathlib",
        "re",
        "string",
        "threading",
        "typing",
    }
)
_DISTRIBUTIONS = {
    "PIL": "pillow", "bs4": "beautifulsoup4", "cv2": "opencv-python", "dateutil": "python-dateutil",
    "docx": "python-docx", "fitz": "pymupdf", "git": "gitpython", "sklearn": "scikit-learn", "serial": "pyserial",
}  # fmt: skip


class Imports(State):
    def __init__(self, world: World, folder: Path, *, trusted: bool) -> None:
        super().__init__(world, folder, trusted=trusted)
        self.modules: dict[str, Value] = {}
        self.own_packages: set[str] = set()
        """Installed packages that are the plugin, as an entry point's is."""
        self.added_paths: list[Path] = []
        self.may_find_more = False
        """The plugin installs packages, or changes where Python looks, in a way that we can't follow."""
        self.gambles = 0
        """Counts the steps that may fail or not, such as imports that we can't check."""
        self.patched: set[tuple[str, str]] = set()
        """Attributes that the plugin has set on things outside it."""
        self._libraries: dict[str, Value] = {}

    def load(self, name: str, location: Location, *, is_library: bool = False) -> Module:
        trusted = self.trusted or is_library
        source = self.world.sources.read(location.file, trusted=trusted) if location.file else None
        module = Module(name, source, location.folders)
        module.is_library, module.is_open = is_library, not (source or location.folders)
        known = self._libraries if is_library else self.modules
        known[name] = module
        try:
            self.execute(module)
        except Raised:
            known.pop(name, None)
            raise
        return module

    def execute(self, module: Module) -> None:
        if module.source is None:
            return
        if problem := module.source.problem:
            if problem.severity == "error":
                raise Raised(exception_kinds("SyntaxError"), problem)
            self.report(problem)
            module.is_open = True
            return
        saved = self.scope, self.line, self.frames, self.unsure, self.is_later
        self.scope, self.frames = module, [Frame()]
        try:
            self.run_block(module.source.body)
        finally:
            self.scope, self.line, self.frames, self.unsure, self.is_later = saved

    def import_module(self, name: str) -> Value:
        if name in self.modules:
            return self.modules[name]
        parent, _, last = name.rpartition(".")
        if not parent:
            return self._import_top(name)
        above = self.import_module(parent)
        if isinstance(above, External):
            return self._import_installed(name)
        if not isinstance(above, Module):
            return UNKNOWN
        if name in self.modules:
            return self.modules[name]
        if location := self.world.packages.find(above.folders, last):
            above.names[last] = module = self.load(name, location)
            return module
        if above.is_open or self.may_find_more:
            return self.gamble(f"`{last}` is imported from a place that is only known when the plugin runs.")
        siblings = (
            each.removesuffix(".py") for f in above.folders for each in self.world.packages.listing(f)
        )
        fix = did_you_mean(last, siblings, "Add the file, or mend the import.")
        raise self.fault(
            "ModuleNotFoundError", "import_broken", f"There is no module `{last}` in the plugin.", fix
        )

    def _import_top(self, name: str) -> Value:
        packages = self.world.packages
        if name in packages.standard_library or name == NAMESPACE:
            return External(name)
        if name not in HERMES_MODULES and (location := packages.find(self.added_paths, name)):
            if location != packages.locate(name) and (location.file or not packages.locate(name)):
                return self.load(name, location)
        if location := packages.locate(name):
            is_own = name in self.own_packages or self._is_inside(location)
            return self.load(name, location) if is_own else External(name)
        if self.scope.module.is_library or (name in HERMES_MODULES and not packages.install):
            return External(name)
        if sibling := self._sibling(name):
            if self.may_find_more:
                return self.load(name, sibling)
            if sibling.file or packages.install:
                raise self._sibling_fault(name, "which Python does not look in")
        if not packages.install:
            self.gamble(
                f"Hermes's environment was not found, so whether it has `{name}` is unknown.",
                "Name Hermes's Python with --hermes-python.",
            )
            return External(name)
        if self.may_find_more:
            return self.gamble(f"`{name}` is not installed, but the plugin may provide it as it runs.")
        fix = install_command(self.world, _DISTRIBUTIONS.get(name, name))
        message = f"`{name}` is not installed in Hermes's environment."
        raise self.fault("ModuleNotFoundError", "import_missing", message, fix)

    def _import_installed(self, name: str) -> Value:
        packages = self.world.packages
        parent, _, last = name.rpartition(".")
        top = name.partition(".")[0]
        if top == NAMESPACE:
            if not any(
                self.world.packages.find([self.folder.parent], last.replace("_", dash)) for dash in "_-"
            ):
                message = f"`{last}` is looked for outside the plugin, where there is no such module."
                raise self.fault("ModuleNotFoundError", "import_broken", message, "Import it with one dot.")
            return self.gamble(f"It imports another plugin, `{last}`, which must have loaded before it.")
        if top in packages.standard_library:
            above = packages.standard_module(parent)
            if (
                above
                and not packages.standard_module(name)
                and not self._may_alias(above, top)
                and above.folders
            ):
                raise self._missing(parent, last, "ModuleNotFoundError")
            return External(name)
        if location := packages.locate(name):
            return self.load(name, location) if self._is_inside(location) else External(name)
        above = packages.locate(parent)
        if self.scope.module.is_library or not packages.install or not above or self._may_alias(above, top):
            self._refuse_shadowed_sibling(top, last)
            return External(name)
        raise self._missing(parent, last, "ModuleNotFoundError")

    def _may_alias(self, package: Location, top: str) -> bool:
        """Some libraries serve submodules that are not files."""
        if top in HERMES_MODULES:
            return self.may_find_more
        if package.file is None:
            return not package.folders
        text = self.world.sources.read(package.file, trusted=True).text
        return any(trick in text for trick in ("sys.modules", "meta_path", "__path__"))

    def _is_inside(self, location: Location) -> bool:
        return f"{location.file}".startswith(f"{self.folder}{os.sep}")

    def _sibling(self, name: str) -> Location | None:
        """The plugin's own file, or the plugin itself, by a name that only its author's machine knows."""
        source = self.scope.module.source
        if name in (self.folder.name, self.folder.name.replace("-", "_")) and not self.world.packages.find(
            [self.folder], name
        ):
            return Location(self.folder / "__init__.py", (self.folder,))
        return self.world.packages.find(
            [self.folder, *([source.path.parent] if source else []), self.folder / "src"], name
        )

    def _sibling_fault(self, name: str, why: str) -> Raised:
        message = f"`{name}` is imported by absolute name, but it is in the plugin's folder, {why}."
        if name.replace("_", "-") == self.folder.name.replace("_", "-") and not self.world.packages.find(
            [self.folder], name
        ):
            fix = f"Import relatively: write a dot in place of `{name}`."
        else:
            fix = f"Import it relatively: `from . import {name}`, or `from .{name} import …`."
        return self.fault("ModuleNotFoundError", "import_sibling", message, fix)

    def _refuse_shadowed_sibling(self, module: str, name: str) -> None:
        """`from tools import x` gets Hermes's `tools`, even where the plugin has one with `x` in it."""
        packages = self.world.packages
        if module in HERMES_MODULES and not self.trusted and (own := packages.find([self.folder], module)):
            text = self.world.sources.read(own.file, trusted=False) if own.file else None
            if packages.find(own.folders, name) or (
                text and not text.problem and name in bound_names(text.body)
            ):
                raise self._sibling_fault(module, f"and Python finds Hermes's own `{module}` instead")

    def _missing(self, module: str, name: str, kind: str) -> Raised:
        top = module.partition(".")[0]
        if self._sibling(top) and not self.trusted and module == top:
            raised = self._sibling_fault(top, f"and Python finds another `{top}`, which has no `{name}`")
            raised.kinds = (
                {*raised.kinds, *exception_kinds(kind)} if kind != "AttributeError" else exception_kinds(kind)
            )
            return raised
        above = self.world.packages.locate(module)
        if above and not above.file and top not in HERMES_MODULES:
            message = f"`{module}.{name}` is not installed in Hermes's environment."
            return self.fault(
                kind, "import_missing", message, install_command(self.world, f"{module}.{name}")
            )
        where = f" in Hermes {self.world.contract.version}" if top in HERMES_MODULES else " as installed"
        fix = "Mend the name, or use the version that the plugin was written for."
        return self.fault(kind, "import_broken", f"`{module}` has no `{name}`{where}.", fix)

    def gamble(self, message: str, *fix: str) -> Value:
        self.gambles += 1
        if not self.is_guarded(exception_kinds("ModuleNotFoundError")):
            was_later, self.is_later = self.is_later, self.is_later and not self.frames[-1].is_entry
            self.doubt(message, *fix)
            self.is_later = was_later
        return UNKNOWN

    def check_member(self, module: str, name: str, kind: str) -> None:
        """Raise if a module outside the plugin surely has no such name. What came with Hermes fits Hermes."""
        packages, top = self.world.packages, module.partition(".")[0]
        if self.trusted or self.scope.module.is_library or name.startswith("__"):
            return
        if top in packages.standard_library:
            is_inspected = module in _INSPECTED and packages.standard_module(top)
            if (
                is_inspected
                and not hasattr(import_module(module), name)
                and not packages.standard_module(f"{module}.{name}")
            ):
                raise self._missing(module, name, kind)
        elif not packages.install:
            self._refuse_shadowed_sibling(module, name)
        elif top in HERMES_MODULES or kind == "ImportError" or self._sibling(top):
            location = packages.locate(module)
            if (
                not location
                or not (location.file or location.folders)
                or packages.find(location.folders, name)
            ):
                return
            source = location.file and self.world.sources.read(location.file, trusted=True)
            if not source or not (
                source.problem
                or (top not in HERMES_MODULES and name in source.text)
                or source.may_define(name)
            ):
                raise self._missing(module, name, kind)

    def truth(self, value: Value) -> bool | None:
        """A module, a function and a class are true, wherever they are from."""
        if not isinstance(value, External):
            return super().truth(value)
        packages = self.world.packages
        module, _, name = value.name.rpartition(".")
        if not module or module in _INSPECTED or packages.locate(value.name):
            return True
        location = packages.locate(module)
        text = self.world.sources.read(location.file, trusted=True).text if location and location.file else ""
        return any(f"\n{word} {name}{sign}" in text for word in ("def", "class") for sign in "(:") or None

    def absolute_name(self, name: str, level: int, package: str) -> str:
        parts = package.split(".") if package else []
        if level > len(parts):
            message = "A relative import reaches above the plugin's own package."
            raise self.fault("ImportError", "import_broken", message, "Use fewer dots, or an absolute name.")
        return ".".join([*parts[: len(parts) - level + 1], *([name] if name else [])]) if level else name

    def import_from(self, module: Value, name: str) -> Value:
        if isinstance(module, External):
            dotted = f"{module.name}.{name}"
            if module.name == NAMESPACE or self.world.packages.locate(dotted):
                return self.import_module(dotted)
            self.check_member(module.name, name, "ImportError")
            return self.external(dotted)
        if not isinstance(module, Module):
            return UNKNOWN
        if name not in module.names and self.world.packages.find(module.folders, name):
            return self.import_module(f"{module.name}.{name}")
        try:
            return self.attribute(module, name)
        except Raised as raised:
            if "AttributeError" not in raised.kinds:
                raise
        file = module.source.path.name if module.source else module.name.rpartition(".")[2]
        if module.source and name in bound_names(module.source.body):
            message = f"`{name}` is imported from {file} before, or without, being defined there."
            fix = "If the two files import each other, move one import into the function that needs it."
        else:
            message, fix = (
                f"{file} has no `{name}`.",
                did_you_mean(name, module.names, "Define it, or mend the import."),
            )
        raise self.fault("ImportError", "import_broken", message, fix)

    def import_everything(self, module: Value) -> None:
        if isinstance(module, External) and not (self.trusted or self.scope.module.is_library):
            module = self.opened(module) if module.name.partition(".")[0] not in HERMES_MODULES else module
        if not isinstance(module, Module):
            self.scope.is_open = True
            return
        exported = module.names.get("__all__")
        if isinstance(exported, Items) and all(isinstance(name, str) for name in exported.values):
            self.scope.names |= {
                name: UNKNOWN
                if module.is_library and name not in module.names
                else self.import_from(module, name)
                for name in exported.values
            }
            self.scope.is_open |= exported.is_open
        else:
            self.scope.names |= {name: value for name, value in module.names.items() if name[0] != "_"}
            self.scope.is_open |= module.is_open

    def external(self, name: str) -> Value:
        """The value of a name outside the plugin."""
        return External(name)

    def opened(self, value: Value) -> Value:
        """What an installed library's or Hermes's name stands for, if its source can be followed."""
        for _ in range(6):
            if (
                not isinstance(value, External)
                or value.name.partition(".")[0] in self.world.packages.standard_library
            ):
                break
            try:
                inner = self._library_member(value.name)
            except Raised:
                break
            if inner is UNKNOWN or inner == value:
                break
            value = inner
        return value

    def _library_member(self, name: str) -> Value:
        parent, _, last = name.rpartition(".")
        owner = self._library(parent) if parent else UNKNOWN
        if isinstance(owner, Module) and last in owner.names and owner.names[last] != External(name):
            return made(owner.names[last])
        return self._library(name)

    def _library(self, name: str) -> Value:
        if name in self._libraries:
            return self._libraries[name]
        location = self.world.packages.locate(name)
        if not (location and location.file):
            return UNKNOWN
        left, self.steps_left = self.steps_left, _LIBRARY_STEPS
        try:
            return self.load(name, location, is_library=True)
        except OutOfSteps:
            self._libraries[name] = UNKNOWN
            return UNKNOWN
        finally:
            self.steps_left = left

    def run_import(self, node: ast.Import | ast.ImportFrom) -> dict[str, Value]:
        """The names that the statement binds."""
        names = {}
        if isinstance(node, ast.Import):
            for alias in node.names:
                module, top = self.import_module(alias.name), alias.name.partition(".")[0]
                names[alias.asname or top] = (
                    module if alias.asname or top == alias.name else self.import_module(top)
                )
            return names
        module = self.import_module(
            self.absolute_name(node.module or "", node.level, self.scope.module.package)
        )
        for alias in node.names:
            if alias.name == "*":
                self.import_everything(module)
            else:
                names[alias.asname or alias.name] = self.import_from(module, alias.name)
        return names


def install_command(world: World, requirement: str) -> str:
    import shlex

    python = world.packages.install.python if world.packages.install else "python"
    words = (shlex.quote(str(python)), shlex.quote(requirement))
    if world.packages.locate("pip"):
        return "Install its package for Hermes: `{} -m pip install {}`.".format(*words)
    return "Install its package for Hermes: `uv pip install --python {} {}`.".format(*words)
