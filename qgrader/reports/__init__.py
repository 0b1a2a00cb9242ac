"""One renderer each. A renderer sees a Report and nothing else."""
