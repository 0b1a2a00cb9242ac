"""The reference: a worked answer to the assignment. Start reading at learner.py."""
