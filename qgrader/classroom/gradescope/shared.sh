# Both scripts read this from the source folder. `qgrade bundle gradescope` fills in the first four settings.
python=@PYTHON@
course_python=@COURSE_PYTHON@
system_packages=(@SYSTEM_PACKAGES@)
seconds=@SECONDS@
root=$(dirname "$PWD")
# qgrade stays in the source folder, so that students cannot read its reference.
grader=(env "PYTHONPATH=$PWD/lib" OPENBLAS_NUM_THREADS=1 "$root/python/bin/python" -P)

# Students' code runs under another user id. Without Landlock, these modes alone guard the seed and the result.
lock_out_students() {
    chmod go-w "$root"
    find "$root" -mindepth 1 -maxdepth 1 ! -name python ! -name course ! -type l -exec chmod go= {} +
}
