"""Knows nothing of the protocol, so the grader plays model.json by itself."""

print("Trained in a notebook. The network is in model.json.")
