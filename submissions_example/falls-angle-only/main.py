"""model.json pushes the way that the pole leans. Blind to the pole's speed, it overshoots more each swing."""

print("The network is in model.json.")
