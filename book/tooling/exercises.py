"""The stub and the check of each code exercise, made from the questions in `book/checks.toml`."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from textwrap import wrap

from nbformat import NotebookNode

from book.tooling.chapters import ROOT
from book.tooling.conventions import exercises
from lacpaper.teaching.checks import RIGHT, Seal, seal

_HEADING = re.compile(r"### Exercise \d+: (?P<title>.*?)(?: \((?P<kind>[^()]*)\))?")
_WITHOUT_CODE = {"pencil", "open-ended"}


@dataclass(frozen=True)
class Question:
    """One value that an exercise asks for."""

    ask: str
    solution: str
    """An expression that gives the answer, once the book's solution has run."""
    answer: str | float
    step: float | None = None


@dataclass(frozen=True)
class Exercise:
    """A code exercise: its title, the cells of its solution, and its questions by name."""

    title: str
    cells: list[NotebookNode]
    questions: dict[str, Question]

    def stub(self) -> str:
        return stub({name: question.ask for name, question in self.questions.items()})

    def seals(self) -> dict[str, Seal]:
        return {name: seal(name, each.answer, each.step) for name, each in self.questions.items()}

    def check(self) -> str:
        seals = "".join(f"    {name!r}: {each!r},\n" for name, each in self.seals().items())
        return f"from lacpaper.teaching.checks import check\n\ncheck(my_answers, {{\n{seals}}})"

    def proof(self) -> str:
        """Code that fails unless the book's solution, having just run, passes the check."""
        found = ", ".join(f"{name!r}: {each.solution}" for name, each in self.questions.items())
        return (
            f"import lacpaper.teaching.checks as _checks\n_found = {{{found}}}\n"
            f"assert set(_checks.judge(_found, {self.seals()!r}).values()) == {{{RIGHT!r}}}, "
            "f'The solution gives {_found}, which is not what book/checks.toml has.'"
        )


def stub(asked: dict[str, str], variable: str = "my_answers") -> str:
    """A cell to work in, which ends with a blank for each question."""
    lines = ["# Your work goes here.", "", f"{variable} = {{"]
    for name, ask in asked.items():
        lines += [*(f"    # {line}" for line in wrap(ask, 80)), f'    "{name}": ...,']
    return "\n".join([*lines, "}"])


@cache
def listed() -> dict[str, dict[str, dict[str, dict]]]:
    """The questions, by chapter, title of the exercise and name."""
    return tomllib.loads((ROOT / "book" / "checks.toml").read_text(encoding="utf-8"))


def code_exercises(chapter: str, notebook: NotebookNode) -> list[Exercise]:
    """Every exercise that is not marked as for a pencil or open-ended."""
    found = []
    for heading, cells in exercises(notebook).items():
        parts = _HEADING.fullmatch(heading)
        if parts and parts["kind"] not in _WITHOUT_CODE:
            rows = listed().get(chapter, {}).get(parts["title"], {})
            questions = {name: Question(**row) for name, row in rows.items()}
            found.append(Exercise(parts["title"], cells, questions))
    return found


def proofs(chapter: str, notebook: NotebookNode) -> dict[str, str]:
    """Each exercise's proof, by the id of the code cell after which it must run."""
    return {
        [cell.id for cell in exercise.cells if cell.cell_type == "code"][-1]: exercise.proof()
        for exercise in code_exercises(chapter, notebook)
        if exercise.questions
    }
