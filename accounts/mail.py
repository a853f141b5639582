"""Why a message was not sent, for the team to read."""

import smtplib
import ssl

from filedrawer.names import tidy

_ASK = "Tell whoever runs this server."
_LONGEST_REPLY = 150


def why_not_sent(error: Exception) -> str:
    match error:
        case smtplib.SMTPAuthenticationError():
            return f"The mail server did not accept Filedrawer's user name and password. {_ASK}"
        case smtplib.SMTPRecipientsRefused():
            return f"The mail server refused this address. {_reply(*next(iter(error.recipients.values())))}"
        case smtplib.SMTPSenderRefused():
            return f"The mail server refused Filedrawer's sender address. {_ASK}"
        case smtplib.SMTPResponseException():
            return f"The mail server refused the message. {_reply(error.smtp_code, error.smtp_error)}"
        case ssl.SSLError() | smtplib.SMTPNotSupportedError():
            return f"No secure connection could be made to the mail server. {_ASK}"
        case OSError():
            return "The mail server could not be reached. Try again later."
    return f"The message could not be written. Check the address. {_ASK}"


def _reply(code: int, text: bytes | str) -> str:
    words = text.decode(errors="replace") if isinstance(text, bytes) else text
    return f"It said: {code} {tidy(words)[:_LONGEST_REPLY]}"
