#!/bin/bash
set -e
mkdir -p bin
javac -encoding UTF-8 -d bin *.java
# The grader reads the command from the line below.
echo "To run: java -cp bin Main"
