#!/bin/bash
set -e
mkdir -p bin
g++ -std=c++17 -O2 -Wall -o bin/balance *.cpp
# The grader reads the command from the line below.
echo "To run: ./bin/balance"
