"""From a build script to a program that can be started."""
