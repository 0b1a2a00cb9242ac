"""What pip installs on the platform: qgrade's needs and the course's promises, at this machine's versions."""

from contextlib import suppress
from importlib import metadata

from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import Version

from qgrader.errors import UsageError

# A student's 7z archive or ONNX model must not be the grader's error.
_EXTRAS = ("7z", "onnx")


def grader_requirements() -> list[Requirement]:
    needs = [Requirement(line) for line in metadata.requires("qgrade") or []]
    chosen = []
    for need in needs:
        if need.marker and "extra" in str(need.marker):
            if not any(need.marker.evaluate({"extra": extra}) for extra in _EXTRAS):
                continue
            need.marker = None
        chosen.append(need)
    return chosen


def promised_requirements(packages: tuple[str, ...]) -> list[Requirement]:
    """A course may name a package as it is imported (sklearn), which pip does not understand."""
    providers = metadata.packages_distributions()
    try:
        return [Requirement(providers.get(name, [name])[0]) for name in packages]
    except InvalidRequirement as error:
        raise UsageError(
            f"pip cannot install one of environment.packages:\n{error}", "Write each name as pip spells it."
        ) from None


def installed_versions(requirements: list[Requirement]) -> list[str]:
    """Pins, so that the platform gives the grades that this machine gives."""
    pins = set()
    for requirement in requirements:
        with suppress(metadata.PackageNotFoundError):
            # PyPI has no local builds, such as torch's +cpu.
            version = Version(metadata.version(requirement.name)).public
            if all(version in other.specifier for other in requirements if other.name == requirement.name):
                pins.add(f"{requirement.name}=={version}")
    return sorted(pins)
