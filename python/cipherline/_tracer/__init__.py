"""Running a program under the Valgrind tool whose source is in `source/`."""
