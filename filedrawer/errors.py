"""The exceptions that mean "the input is at fault"."""


class InputError(ValueError):
    """Carries one sentence per problem, fit to show to the person who gave the input."""

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


class Question(InputError):
    """The input can be read in more than one way, and one of `choices` settles it."""

    def __init__(self, text: str, field: str, choices: dict[str, str], column: str = "") -> None:
        """`field` is the option that takes the answer. `choices` are its values, with each one's meaning."""
        super().__init__(text)
        self.field = field
        self.choices = choices
        self.column = column
