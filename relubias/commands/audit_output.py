"""An audit, for a terminal."""

from montecarlo.intervals import Proportion
from montecarlo.robust_accuracy import AuditRow
from relubias.audits.audit_report import AuditReport
from relubias.commands import terminal
from relubias.commands.model_options import HEAD_NAMES
from relubias.commands.terminal import say
from relubias.text.wording import percent

_WIDE = 110


def print_audit(report: AuditReport) -> None:
    say(f"{report.model} on {report.images:,} test images of {report.data}.")
    for rows in zip(*(found.rows for found in report.heads.values()), strict=True):
        first, by_head = rows[0], dict(zip(report.heads, rows, strict=True))
        budget = f"{first.pixels} pixels" if first.eps is None else f"ε = {first.eps:.4g}"
        say(f"\nAccuracy in %, {budget}" + (" in l2" if first.norm == "l2" else ""))
        if terminal.console().width >= _WIDE or not report.alone:
            _print_table(report, by_head)
        else:
            for head, row in by_head.items():
                _print_table(report, {head: row})
        for head, row in by_head.items():
            _print_counts(head, row, report.images)
    say()
    terminal.console().print(" ".join(_notes(report)))


def _print_counts(head: str, row: AuditRow, images: int) -> None:
    flipped, correct = (row.flipped.count, row.flipped.of) if row.flipped else (0, 0)
    proved = f", of which {row.certified.count} are certified" if row.certified else ""
    say(
        f"{HEAD_NAMES[head]}: {images - correct} wrong when clean, {flipped} flipped, "
        f"{correct - flipped} standing{proved}."
    )
    for message in row.warnings:
        terminal.say_indented(f"Warning: {message}.")


def _notes(report: AuditReport) -> list[str]:
    notes = ["A figure from attacks is only an upper bound: a stronger attack may lower it."]
    if any(row.certified for found in report.heads.values() for row in found.rows):
        notes.append(
            "“Certified” is a lower bound, by intervals alone; `relubias certify` may prove more."
        )
    notes.append(
        "“Standing” counts the images that withstood every attack down to that row, here and "
        "at each smaller budget."
    )
    if report.alone:
        notes.append(f"“Alone” is that attack by itself, on {report.alone} of the images.")
    if any("+mask" in name for name in report.attacks):
        notes.append(f"“+mask” means that the attacker saw F plus a mask from {report.mask}.")
    if any("+logits" in name for name in report.attacks):
        notes.append("“+logits” means that the attacker saw the logits under the saturated head.")
    notes.append(
        "Images are clipped and scored against their true labels. Each interval holds at "
        f"{report.confidence:.0%}."
    )
    return notes


def _print_table(report: AuditReport, rows: dict[str, AuditRow]) -> None:
    """`rows` has each head's results at one budget."""
    columns: dict[str, dict[str, Proportion | None]] = {}
    for head, row in rows.items():
        found = report.heads[head]
        if report.alone:
            alone = {"clean": found.clean_alone} | {a.attack: a.alone for a in row.attacks}
            columns[f"{HEAD_NAMES[head]}, alone ({report.alone})"] = alone
        standing = {"clean": found.clean} | {a.attack: a.standing for a in row.attacks}
        standing |= {"worst case": row.worst_case, "certified": row.certified}
        columns[f"{HEAD_NAMES[head]}, standing ({report.images})"] = standing
    lines = []
    for name in ("clean", *report.attacks, "worst case", "certified"):
        if any(shares := [column.get(name) for column in columns.values()]):
            lines.append([name, *(percent(share, width=5) if share else "" for share in shares)])
    terminal.print_table(["Attack", *columns], lines, wraps=len(columns))
