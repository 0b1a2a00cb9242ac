"""Stands in for `python -m ensurepip`."""

if __name__ == "__main__":
    print("Requirement already satisfied: pip")
