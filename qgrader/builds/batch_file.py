"""A lone build.bat, as the bash script that it means. Line numbers are kept."""

import re

_LONGEST_LINE = 2000
_NOTHING = re.compile(
    r"echo\s+(?:on|off)$|rem\b|::|(?:pause|cls|setlocal|endlocal|title|color|chcp|timeout)\b", re.IGNORECASE
)
_REWRITES = (
    (r"%~dp0\\?|%cd%\\?", "./"),
    (r"%errorlevel%", "$?"),
    (r"%(\w+)%", r"${\1}"),
    (r"%\*", ""),
    (r"\\(?=\S)|(?<=\w)\\(?=\s|$)", "/"),
    (r">\s*nul\b", ">/dev/null"),
    (r"\^$", r"\\"),
    (r"((?:-cp|-classpath)\s+)(\S+)", lambda found: found[1] + found[2].replace(";", ":")),
)
_COMMANDS = (
    (r"call\s+", ""),
    (r"(?:cd|chdir)\s+(?:/d\s+)?", "cd "),
    (r"(?:md|mkdir)\s+", "mkdir -p "),
    (r"(?:del|erase|rd|rmdir)(?:\s+/\w\b)*\s+", "rm -rf "),
    (r"x?copy(?:\s+/\w\b)*\s+", "cp -r "),
    (r"(?:move|ren)(?:\s+/\w\b)*\s+", "mv "),
    (r"exit(?:\s+/b)?", "exit"),
    (r"goto\s+:?eof\b", "exit"),
    # A label is a comment, and a jump runs what follows it.
    (r":(\S*).*", lambda found: f"#:{found[1].lower()}"),
    (
        r"goto\s+:?([\w-]+)",
        lambda found: f"""eval "$(sed -n '/^#:{found[1].lower()}$/,$p' "$_script")"; exit""",
    ),
    (r'set\s+"?(\w+)=(.*?)"?$', r'export \1="\2"'),
    (r"py(?:thon)?\.exe\b|py\b(?:\s+-3\S*)?", "python3"),
    (r"([\w-]+\.exe)\b", r"./\1"),
)
_CONDITIONS = (
    (r'not\s+exist\s+("[^"]*"|\S+)', r"[ ! -e \1 ]"),
    (r'exist\s+("[^"]*"|\S+)', r"[ -e \1 ]"),
    (r"errorlevel\s+(\d+)", r"[ $? -ge \1 ]"),
    (r"\$\?\s+(?:neq|gtr)\s+0|not\s+\$\?\s*==\s*0", "[ $? -ne 0 ]"),
    (r"\$\?\s*(?:equ|==)\s*0", "[ $? -eq 0 ]"),
)


def batch_to_bash(script: str) -> str:
    lines = script.split("\n")
    statements = (_statement(_respell(line)) if 0 < len(line) < _LONGEST_LINE else line for line in lines)
    return '_script="$PWD/$0"; ' * ("goto" in script.lower()) + "\n".join(statements)


def _respell(line: str) -> str:
    for pattern, replacement in _REWRITES:
        line = re.sub(pattern, replacement, line, flags=re.IGNORECASE)
    return line


def _statement(line: str) -> str:
    line = line.strip().lstrip("@")
    if _NOTHING.match(line):
        return ""
    if line == ")":
        return "fi"
    if re.fullmatch(r"\)\s*else\s*\(", line, re.IGNORECASE):
        return "else :"
    if echo := re.fullmatch(r"echo(?:[.:(]|\s+|$)(.*)", line, re.IGNORECASE):
        # cmd prints brackets and apostrophes as they stand, where bash would trip on them.
        text = echo[1] if echo[1][:1] in ('"', "'") else _quoted(echo[1])
        return f"echo {text}"
    for pattern, test in _CONDITIONS:
        if found := re.fullmatch(rf"if\s+(?:{pattern})\s+(?P<then>.*)", line, re.IGNORECASE):
            then = found["then"].removeprefix("(").removesuffix(")")
            return f"if {found.expand(test)}; then " + (f"{_statement(then) or ':'}; fi" if then else ":")
    for pattern, replacement in _COMMANDS:
        line = re.sub(f"^(?:{pattern})", replacement, line, flags=re.IGNORECASE)
    return line


def _quoted(text: str) -> str:
    unescaped = re.sub(r"\^(.)", r"\1", text)
    return '"' + re.sub(r'["`\\]', r"\\\g<0>", unescaped) + '"'
