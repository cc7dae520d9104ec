"""How far the work has come. The library only writes it down; the command line may show it."""


class Stage:
    def __init__(self, label: str, total: int | None = None, unit: str = "") -> None:
        self.label, self.total, self.unit, self.done = label, total, unit, 0

    def advance(self, amount: int) -> None:
        self.done += amount


current = Stage("working")


def begin(label: str, total: int | None, unit: str) -> Stage:
    global current
    current = Stage(label, total, unit)
    return current
