class Error(RuntimeError):
    """The library's one exception. Its message says what to change, and `code` is a name such as "invalid_argument"."""

    __module__ = "kerncat"

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code
