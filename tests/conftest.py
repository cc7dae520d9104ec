import os

# As the command line does: the core's matrices are small, and BLAS threads only fight the tests' own processes.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
