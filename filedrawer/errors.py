"""The one exception that means "the input is at fault"."""


class InputError(ValueError):
    """Carries one sentence per problem, fit to show to the person who gave the input."""

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems
