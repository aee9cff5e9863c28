"""Which lines of the app executed."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Iterator

from .run import Run


def executed_ranges(run: Run) -> dict[str, list[list[int]]]:
    """Inclusive ranges of lines, by file."""
    traced: dict[str, set[int]] = {}
    for path, lines in run.lines.items():
        if run.workspace.is_app(path):
            traced.setdefault(str(run.workspace.name_of(path)), set()).update(lines)
    executed: dict[str, list[list[int]]] = {}
    for name, lines in traced.items():
        ranges = executed[name] = []
        for line in sorted(whole_statements(run.workspace.source_of(name.removesuffix(".py")), lines)):
            if ranges and ranges[-1][1] == line - 1:
                ranges[-1][1] = line
            else:
                ranges.append([line, line])
    return executed


def whole_statements(source: bytes, traced: set[int]) -> set[int]:
    """Python traces only lines that have bytecode, and the middle of a constant list has none."""
    lines = {line for line in traced if line > 0}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return lines
    for span in spans(tree):
        if not traced.isdisjoint(span):
            lines.update(span)
    return lines


def spans(tree: ast.AST) -> Iterator[range]:
    """The lines of each simple statement, and of each compound statement's head."""
    for node in ast.walk(tree):
        if isinstance(node, (ast.stmt, ast.ExceptHandler)):
            inner = getattr(node, "body", None) or [case.pattern for case in getattr(node, "cases", [])]
            decorators = getattr(inner[0], "decorator_list", []) if inner else []
            last = (decorators or inner)[0].lineno - 1 if inner else node.end_lineno
            yield range(node.lineno, max(node.lineno, last or 0) + 1)
