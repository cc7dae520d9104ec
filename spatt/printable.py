"""Users' text, wherever a control character in it would act."""


def printable(text: str) -> str:
    """Each character that does not print is written as its Python escape."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)
