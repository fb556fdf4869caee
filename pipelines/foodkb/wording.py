"""Numbers in sentences for people."""


def counted(number: int, one: str, many: str | None = None) -> str:
    """As in "1 fact" and "1,200 facts"."""
    return f"{number:,} {one if number == 1 else many or f'{one}s'}"
