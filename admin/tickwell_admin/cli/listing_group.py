"""A group of commands that lists when it is given none."""

import click


class ListingGroup(click.Group):
    """`tickwell runs --state failed` means `tickwell runs list --state failed`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, self._with_command_first(ctx, args))

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def _with_command_first(self, ctx: click.Context, args: list[str]) -> list[str]:
        switches = {
            spelling
            for option in self.commands["list"].params
            if isinstance(option, click.Option) and option.is_flag
            for spelling in option.opts
        }
        switches.update(ctx.help_option_names)
        for index, word in enumerate(args):
            before = args[index - 1] if index else ""
            is_value = before.startswith("-") and "=" not in before and before not in switches
            if not word.startswith("-") and not is_value:
                if word.isdecimal() and "show" in self.commands:
                    return ["show", *args]
                return [word, *args[:index], *args[index + 1 :]]
        return args if set(args[:1]) & set(ctx.help_option_names) else ["list", *args]
