"""What all commands do alike: an option that is given twice, and `--json`."""

from contextlib import nullcontext
from typing import Any

from typer.core import TyperCommand

from relubias.commands.pipes import json_alone
from relubias.commands.terminal import say


class Command(TyperCommand):
    """The values of a LIST add up. Of any other option the last counts, and that is said."""

    def invoke(self, ctx: Any) -> Any:
        with json_alone() if ctx.params.get("json") else nullcontext():
            return super().invoke(ctx)

    def make_parser(self, ctx: Any) -> Any:
        parser = super().make_parser(ctx)
        parse, single = parser.parse_args, list[Any]()
        for option in {*parser._long_opt.values(), *parser._short_opt.values()}:
            if option.action == "store":
                option.action = "append"
                single.append(option)

        def parse_args(args: list[str]) -> Any:
            values, *rest = parse(args)
            for option in single:
                if given := values.get(option.dest):
                    values[option.dest] = _one_value(option.obj, given)
            return values, *rest

        parser.parse_args = parse_args  # type: ignore[method-assign]
        return parser


def _one_value(option: Any, given: list[str]) -> str:
    if option.metavar == "LIST":
        return ",".join([*(value.rstrip(", ") for value in given[:-1]), given[-1]])
    if len(set(given)) > 1:
        name = option.opts[0]
        say(f"warning: {name} takes one value; of {', '.join(given)} the last is used", stderr=True)
    return given[-1]
