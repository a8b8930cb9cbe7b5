"""Choosing how to read a command line. Hosts seldom say which shell ran it, so its own syntax must tell."""

from vlk.commands import shell_words
from vlk.commands.shell_words import Part
from vlk.commands.wrappers import is_assignment

POWERSHELLS = ("powershell", "pwsh")

_POWERSHELL_OPENINGS = (
    *("$env:", "$Env:", "$LASTEXITCODE", "$ErrorActionPreference"),
    *("Set-", "Get-", "Add-", "New-", "Remove-", "Push-", "Out-", "Select-", "Write-", "Where-", "ForEach-", "Test-"),
)
_MAX_VARIABLES = 20
_MISREAD_BY_SH = ("\\;", '\\"', "\\ ", "`\n")


def split(command: str, shell: str = "") -> list[Part]:
    """The simple commands in order. `shell` is the program that was given the line, where that is known."""
    parts = shell_words.split(command)
    if not (shell := shell or _shell_of(command, parts)):
        return parts
    if shell in POWERSHELLS:
        from vlk.commands import powershell

        return _with_variables(powershell.split(command))
    if shell == "cmd":
        from vlk.commands import cmd

        return _with_variables(cmd.split(command))
    return parts


def as_statement(word: str) -> str:
    """A variable of PowerShell's or cmd's, as it is typed before a command. Empty for any other word."""
    name, _, value = word.partition("=")
    if not is_assignment(word) or name.isidentifier():
        return ""
    if name.startswith("set "):
        return f'set "{word.removeprefix("set ")}" &&'
    return f'{name}="{value}";' if "$" in value else name + "='" + value.replace("'", "''") + "';"


def _shell_of(command: str, parts: list[Part]) -> str:
    """Judged by sh's reading of the line, so that what it only quotes counts for nothing."""
    if command.startswith(("& ", "@'", '@"')) or "if ($?)" in command.partition("<<")[0]:
        return "pwsh"
    for words, redirections, _, _ in parts:
        first, second = (*words, "", "")[:2]
        targets = [target for _, target in redirections]
        if first.startswith(_POWERSHELL_OPENINGS) or "$null" in targets:
            return "pwsh"
        if (first, second.lower()) in (("cd", "/d"), ("@echo", "off")) or (first == "set" and is_assignment(second)):
            return "cmd"
    if "\\" not in command or "<<" in command:
        return ""
    has_windows_path = any(word[1:3] == ":\\" or word.startswith(".\\") for part in parts for word in part.words)
    return "pwsh" if has_windows_path and any(text in command for text in _MISREAD_BY_SH) else ""


def _with_variables(parts: list[Part]) -> list[Part]:
    """These shells have no `NAME=value command`. A variable that was set earlier on the line stands for that."""
    joined: list[Part] = []
    variables: tuple[str, ...] = ()
    for part in parts:
        if len(part.words) == 1 and is_assignment(part.words[0]):
            variables = (*variables, *part.words)[:_MAX_VARIABLES]
        else:
            joined.append(part._replace(words=variables + part.words))
    return [Part(variables)] if variables and not joined else joined
