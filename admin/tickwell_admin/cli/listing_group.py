"""A group of commands that lists when it is given none."""

import click


class ListingGroup(click.Group):
    """`tickwell runs --state failed` means `tickwell runs list --state failed`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, self._with_command_first(ctx, args))

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def _with_command_first(self, ctx: click.Context, args: list[str]) -> list[str]:
        takes_value = {
            spelling
            for option in self.commands["list"].params
            if isinstance(option, click.Option) and not option.is_flag
            for spelling in option.opts
        }
        for index, word in enumerate(args):
            if not word.startswith("-") and not (index and args[index - 1] in takes_value):
                if word.isdecimal() and "show" in self.commands:
                    return ["show", *args]
                return [word, *args[:index], *args[index + 1 :]]
        return args if set(args[:1]) & set(ctx.help_option_names) else ["list", *args]
