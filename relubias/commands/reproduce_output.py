"""The paper's figures beside ours, for a terminal."""

from relubias.commands import terminal
from relubias.commands.terminal import say
from relubias.experiments import markdown
from relubias.experiments.choices import CLAIM_RULE
from relubias.experiments.result_types import AnyResult, FindingsResult, Reproduction, TableResult


def print_reproduction(document: Reproduction) -> None:
    for result in document.results:
        _print_result(result)
    has_tables = any(isinstance(result, TableResult) for result in document.results)
    legend = [markdown.LEGEND, markdown.NAMES] if has_tables else []
    for paragraph in filter(None, (*legend, document.method, document.note)):
        terminal.console().print(f"\n{paragraph}")


def _print_result(result: AnyResult) -> None:
    say(f"\n{markdown.heading(result)}")
    if isinstance(result, TableResult):
        columns = result.columns
        width = 3 if len(columns) % 3 == 0 else 4  # so that a table fits a terminal
        for start in range(0, len(columns), width):
            shown = slice(start, start + width)
            rows = (
                [
                    row.name,
                    *("\n".join(markdown.cell_lines(c)) for c in row.cells[shown]),
                ]
                for row in result.rows
            )
            terminal.print_table(["", *columns[shown]], rows, wraps=width)
        terminal.say_indented(markdown.tally(result))
    elif isinstance(result, FindingsResult):
        terminal.print_table(
            markdown.CLAIM_COLUMNS, map(markdown.claim_cells, result.claims), wraps=5
        )
        terminal.say_indented(CLAIM_RULE)
    else:
        terminal.say_indented(markdown.remark(result))
    if result.differences:
        terminal.say_indented(markdown.caveat(result))
