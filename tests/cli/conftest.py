from support.commands import run_command  # noqa: F401
