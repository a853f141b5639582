"""Keeps secret links out of the log."""

import logging
import re

_SECRET = re.compile(r"/(s|open|join|enter|reset)/[^\s'\"]+", re.IGNORECASE)


class RedactingFormatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("{asctime} {levelname} {name}: {message}", style="{")

    def format(self, record: logging.LogRecord) -> str:
        return _SECRET.sub(r"/\1/[secret]", super().format(record))
