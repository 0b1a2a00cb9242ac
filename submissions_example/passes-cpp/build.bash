#!/bin/bash
set -e
mkdir -p bin
# Without an extension Windows would add .exe, which courses forbid.
g++ -std=c++17 -O2 -Wall -o bin/balance.out *.cpp
# The grader reads the command from the line below.
echo "To run: ./bin/balance.out"
