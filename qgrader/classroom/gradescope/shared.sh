# Both scripts read this from the source folder. `qgrade bundle gradescope` fills in the first two settings.
python=@PYTHON@
seconds=@SECONDS@
root=$(dirname "$PWD")
# qgrade stays in the source folder, out of the Python that students use, so they cannot read its reference.
grader=(env "PYTHONPATH=$PWD/lib" OPENBLAS_NUM_THREADS=1 "$root/python/bin/python" -P)

# Students' code runs under another user id. Without Landlock, these modes alone guard the seed and the result.
lock_out_students() {
    chmod go-w "$root"
    find "$root" -mindepth 1 -maxdepth 1 ! -name python ! -type l -exec chmod go= {} +
}
