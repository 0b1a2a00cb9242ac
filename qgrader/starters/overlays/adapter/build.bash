#!/bin/bash
# Python needs no compiling. The grader reads the command from the line below.
echo "To run: python3 qgrade_adapter.py"
