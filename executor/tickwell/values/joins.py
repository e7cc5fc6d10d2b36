"""When a job that comes after others runs. The node and the test kit both go by this."""


def is_met(successes: dict[str, int], parent: str, *, any_parent: bool) -> bool:
    """Whether a parent's latest success, counted in already, lets the child run.

    Runs of a parent may share a due time, so they are counted: the child runs for the n-th time
    when every parent (or with `any_parent`, the first) has succeeded n times.
    """
    others = [count for name, count in successes.items() if name != parent]
    if any_parent:
        return all(successes[parent] > count for count in others)
    return all(successes[parent] <= count for count in others)
