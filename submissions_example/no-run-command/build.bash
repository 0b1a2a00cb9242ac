echo "Build finished."
