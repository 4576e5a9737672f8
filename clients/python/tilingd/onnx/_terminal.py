"""Names come from the model, and must not steer the terminal."""


def printable(text: str) -> str:
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
