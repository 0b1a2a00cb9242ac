#!/usr/bin/env bash
# There is nothing to compile: the program is Python with numpy.
echo "To run: python3 -m qlearner"
